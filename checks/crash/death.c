#include "checks/crash/death.h"

#include "checks/crash/obituary.h"
#include "checks/crash/rescue.h"
#include "checks/crash/signal_table.h"
#include "checks/handles/leaks.h"
#include "checks/valgrind/valgrind.h"
#include "report/finding.h"
#include "state/lifecycle.h"
#include "state/objects/request.h"
#include "symbols/python.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    STEP_SECONDS = 2,
    /* For a step that reads debug information. */
    SLOW_STEP_SECONDS = 20,
    /* A launcher kills all ranks once one has obeyed SIGTERM, so the others get time to log. */
    FAREWELL_MILLISECONDS = 250,
    /* Open MPI's launcher takes a second to act on a rank's death. */
    PEER_DEATH_MILLISECONDS = 1500,
};

static bool is_settled;

static void sleep_for(long milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

static bool is_request(const struct moment *moment)
{
    return moment->info && signal_row_of(moment->info->si_signo)->kind == SIGNAL_REQUEST;
}

static void unwind(void *argument)
{
    struct inquest *inquest = argument;
    trace_unwind(&inquest->trace, &inquest->moment);
}

/* A handler that ends the process is only the messenger: the signal that it got is the cause. */
static void find_cause(struct inquest *inquest)
{
    rescue_try(unwind, inquest, STEP_SECONDS);
    const struct delivery *delivery = inquest->trace.outermost_delivery;
    if (!delivery || is_request(&inquest->moment))
        return;
    inquest->moment = delivery->moment;
    inquest->trace = (struct trace){0};
    rescue_try(unwind, inquest, STEP_SECONDS);
}

static bool completes_faulted_call(const struct call *call)
{
    const struct completion *completion = (const struct completion *)call;
    if (call->function->descriptor != DESCRIPTOR_COMPLETION || !completion->requests)
        return false;
    for (int index = 0; index < completion->count; index++) {
        const struct request *request = completion->requests[index];
        if (request && request->call && request->call->is_faulted)
            return true;
    }
    return false;
}

/* A call that was left by an exception or a longjmp is still in the thread's record. */
static struct call *if_on_stack(struct call *call, const struct trace *trace)
{
    return call && call->thread == this_thread &&
                   trace_find(trace, call->return_address) < trace->depth
               ? call
               : NULL;
}

static void find_call(void *argument)
{
    struct inquest *inquest = argument;
    struct call *call = inquest->moment.call;
    if (!call && this_thread)
        call = if_on_stack(this_thread->suspended, &inquest->trace);
    inquest->call = call;
    for (; call; call = call->outer)
        inquest->is_explained |= call->is_faulted || completes_faulted_call(call);
}

static void find_culprit(void *argument)
{
    struct inquest *inquest = argument;
    unsigned culprit = trace_culprit(&inquest->trace);
    enum code_owner owner = culprit < inquest->trace.depth
                                ? trace_owner(inquest->trace.frames[culprit])
                                : CODE_OF_PROGRAM;
    /* Whatever the library calls is part of it; the program's callbacks suspend the call. */
    inquest->owner = inquest->moment.call && owner == CODE_OF_PROGRAM ? CODE_OF_MPI : owner;
    inquest->culprit = culprit;
    inquest->can_name_code = true;
}

static void find_script(void *argument)
{
    struct inquest *inquest = argument;
    const struct call *call = inquest->moment.call;
    inquest->script = python_stack(call ? call->return_address : inquest->trace.frames[0]);
}

static void collect_memcheck_errors(void *unused)
{
    (void)unused;
    valgrind_collect_errors();
}

/* Transports call abort() when their peer has gone. If that is the cause, the launcher is about to
 * end this rank too. */
static bool follows_death_of_peer(const struct inquest *inquest)
{
    if (!inquest->trace.is_in_abort || inquest->owner != CODE_OF_MPI || lifecycle.world_size < 2)
        return false;
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    for (int waited = 0; waited < PEER_DEATH_MILLISECONDS; waited += 10)
        if (delivery_has_seen_request ||
            sigtimedwait(&term, NULL, &(struct timespec){.tv_nsec = 10000000}) > 0)
            return true;
    return false;
}

/* An exit from inside a call, with no error raised. That is how MPICH's assertions fail. Once it is
 * running, Open MPI does the same when it has lost a peer, and tells the launcher first. */
static bool is_library_giving_up(const struct inquest *inquest)
{
    if (!inquest->moment.call || delivery_has_seen_request || finding_program_errors() > 0)
        return false;
    return lifecycle.phase == WORLD_STARTING || !library_has(QUIRK_EXITS_ON_LOST_PEER);
}

/* MPICH fails an assertion when it has run out of requests. */
static void look_for_leak(void *argument)
{
    struct inquest *inquest = argument;
    inquest->is_explained |= leaks_explain_failure(inquest->moment.call, MPI_ERR_INTERN);
}

static bool is_crash(const struct inquest *inquest)
{
    if (inquest->is_explained)
        return false;
    if (inquest->death->manner == DEATH_BY_MPI_ABORT && !inquest->moment.info)
        return inquest->death->code != 0 && !delivery_has_seen_request;
    return inquest->moment.info ? !follows_death_of_peer(inquest) : is_library_giving_up(inquest);
}

static void hold_inquest(void *argument)
{
    static struct inquest inquest;
    if (is_settled)
        return;
    const struct death *death = argument;
    inquest = (struct inquest){.death = death, .moment = death->moment};
    inquest.is_explained = lifecycle.is_aborting && death->manner != DEATH_BY_MPI_ABORT;
    if (lifecycle.is_under_valgrind && death->manner != DEATH_REQUESTED)
        rescue_try(collect_memcheck_errors, NULL, SLOW_STEP_SECONDS);
    find_cause(&inquest);
    if (death->manner == DEATH_IF_IN_ABORT && !inquest.trace.is_in_abort)
        return;
    rescue_try(find_call, &inquest, STEP_SECONDS);
    rescue_try(find_culprit, &inquest, STEP_SECONDS);
    if (death->manner == DEATH_REQUESTED) {
        rescue_try(obituary_write_position, &inquest, STEP_SECONDS);
        return;
    }
    is_settled = true;
    if (inquest.moment.info) {
        lifecycle.is_aborting = true; /* so a handler's exit() is no missing-finalize */
        if (python_binding.size && !inquest.is_explained)
            rescue_try(find_script, &inquest, STEP_SECONDS);
    }
    if (is_request(&inquest.moment) && !inquest.is_explained) {
        rescue_try(obituary_write_position, &inquest, SLOW_STEP_SECONDS);
        sleep_for(lifecycle.world_size == 1 ? 0 : FAREWELL_MILLISECONDS);
        return;
    }
    if (death->manner == DEATH_BY_EXIT && !inquest.moment.info && is_library_giving_up(&inquest))
        rescue_try(look_for_leak, &inquest, SLOW_STEP_SECONDS);
    if (!is_request(&inquest.moment) && is_crash(&inquest))
        rescue_try(obituary_write_finding, &inquest, SLOW_STEP_SECONDS);
    if (!delivery_has_seen_request)
        rescue_try(obituary_write_death, NULL, STEP_SECONDS);
}

void death_report(const struct death *death)
{
    struct death completed = *death;
    unw_context_t context;
    if (!death->moment.info) {
        unw_getcontext(&context);
        completed.moment = moment_now(&context, NULL);
    }
    rescue_run(hold_inquest, &completed);
}
