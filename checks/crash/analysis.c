#include "checks/crash/analysis.h"

#include "checks/crash/safe_steps.h"
#include "checks/handles/leaks.h"
#include "checks/valgrind/memcheck.h"
#include "report/debugger.h"
#include "report/finding.h"
#include "report/signal_safe.h"
#include "state/lifecycle.h"
#include "state/objects/request.h"
#include "symbols/python.h"

#include <time.h>
#include <ucontext.h>

enum {
    STEP_SECONDS = 2,
    /* For a step that reads debug information. */
    SLOW_STEP_SECONDS = 20,
    /* A launcher kills all ranks once one has obeyed SIGTERM, so the others get time to log. */
    LINGER_MILLISECONDS = 250,
    /* Open MPI's launcher takes a second to act on a rank's death. */
    PEER_DEATH_MILLISECONDS = 1500,
};

static bool is_terminated(void)
{
    return crash.snapshot.info &&
           signal_rows[crash.snapshot.info->si_signo].kind == SIGNAL_TERMINATION;
}

static void unwind(void)
{
    crash.trace = (struct backtrace){0};
    backtrace_unwind(&crash.trace, &crash.snapshot);
}

/* If a signal handler ends the process, the cause is the signal that it got. */
static void find_cause(void)
{
    safe_step(unwind, STEP_SECONDS);
    if (!crash.trace.outermost_signal || is_terminated())
        return;
    crash.snapshot = crash.trace.outermost_signal->snapshot;
    safe_step(unwind, STEP_SECONDS);
}

static bool completes_call_with_error(const struct call *call)
{
    const struct completion *completion = (const struct completion *)call;
    if (call->function->descriptor != DESCRIPTOR_COMPLETION || !completion->requests)
        return false;
    for (int index = 0; index < completion->count; index++) {
        const struct request *request = completion->requests[index];
        if (request && request->call && request->call->has_error)
            return true;
    }
    return false;
}

static void find_call(void)
{
    struct call *suspended = this_thread ? this_thread->suspended : NULL;
    crash.call = crash.snapshot.call;
    /* A call that was left by an exception or a longjmp is still in the thread's record. */
    if (!crash.call && suspended && suspended->thread == this_thread &&
        backtrace_find(&crash.trace, suspended->return_address) < crash.trace.depth)
        crash.call = suspended;
    for (const struct call *call = crash.call; call; call = call->outer)
        crash.is_explained |=
            (call->has_error && !call->awaits_outcome) || completes_call_with_error(call);
}

static void find_owner(void)
{
    enum code_owner owner = CODE_OF_RUNTIME;
    unsigned frame = 0;
    while (frame < crash.trace.depth &&
           (owner = code_owner_of(crash.trace.frames[frame])) == CODE_OF_RUNTIME)
        frame++;
    /* Whatever the library calls is part of it; the program's callbacks suspend the call. */
    if (owner == CODE_OF_RUNTIME || owner == CODE_OF_PROGRAM)
        owner = crash.snapshot.call ? CODE_OF_MPI : CODE_OF_PROGRAM;
    crash.owner = owner;
    crash.blamed_frame = frame;
    crash.can_name_code = true;
}

static void find_script(void)
{
    const struct call *call = crash.snapshot.call;
    crash.script = python_stack(call ? call->return_address : crash.trace.frames[0]);
}

/* Transports call abort() when their peer has gone. If that is the cause, the launcher is about to
 * end this rank too. */
static bool follows_death_of_peer(void)
{
    if (!crash.trace.is_in_abort || crash.owner != CODE_OF_MPI || lifecycle.world_size < 2)
        return false;
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    for (int waited = 0; waited < PEER_DEATH_MILLISECONDS; waited += 10)
        if (signals.has_seen_termination ||
            sigtimedwait(&term, NULL, &(struct timespec){.tv_nsec = 10000000}) > 0)
            return true;
    return false;
}

/* An exit from inside a call, with no error raised. That is how MPICH's assertions fail. Once it is
 * running, Open MPI does the same when it has lost a peer, and tells the launcher first. */
static bool is_library_giving_up(void)
{
    if (!crash.snapshot.call || signals.has_seen_termination || finding_program_errors() > 0)
        return false;
    return lifecycle.phase == WORLD_STARTING || !library_has(QUIRK_EXITS_ON_LOST_PEER);
}

/* MPICH fails an assertion when it has run out of requests. */
static void look_for_leak(void)
{
    crash.is_explained |= leaks_explain_failure(crash.snapshot.call, MPI_ERR_INTERN);
}

static bool is_crash(void)
{
    if (crash.is_explained)
        return false;
    if (crash.end == END_BY_MPI_ABORT && !crash.snapshot.info)
        return crash.code != 0 && !signals.has_seen_termination;
    return crash.snapshot.info ? !follows_death_of_peer() : is_library_giving_up();
}

struct process_ending {
    enum process_end end;
    int code;
    struct thread_snapshot snapshot;
};

static void analyse(void *argument)
{
    const struct process_ending *ending = argument;
    static bool is_logged;
    if (is_logged)
        return;
    crash = (struct crash_analysis){
        .end = ending->end, .code = ending->code, .snapshot = ending->snapshot};
    crash.is_explained = lifecycle.is_aborting && crash.end != END_BY_MPI_ABORT;
    if (lifecycle.is_under_valgrind && crash.end != END_REQUESTED)
        safe_step(memcheck_collect_errors_if_safe, SLOW_STEP_SECONDS);
    find_cause();
    if (crash.end == END_IF_IN_ABORT && !crash.trace.is_in_abort)
        return;
    safe_step(find_call, STEP_SECONDS);
    safe_step(find_owner, STEP_SECONDS);
    if (crash.end == END_REQUESTED) {
        safe_step(crash_log_signal, STEP_SECONDS);
        return;
    }
    is_logged = true;
    if (crash.snapshot.info) {
        lifecycle.is_aborting = true; /* so a handler's exit() is no missing-finalize */
        if (python_binding.size && !crash.is_explained)
            safe_step(find_script, STEP_SECONDS);
    }
    if (is_terminated() && !crash.is_explained) {
        safe_step(crash_log_signal, SLOW_STEP_SECONDS);
        if (lifecycle.world_size != 1)
            nanosleep(&(struct timespec){.tv_nsec = LINGER_MILLISECONDS * 1000000L}, NULL);
        return;
    }
    if (crash.end == END_BY_EXIT && !crash.snapshot.info && is_library_giving_up())
        safe_step(look_for_leak, SLOW_STEP_SECONDS);
    if (!is_terminated() && is_crash()) {
        safe_step(crash_log_finding, SLOW_STEP_SECONDS);
        debugger_wait();
    }
    if (!signals.has_seen_termination)
        safe_step(signal_safe_note_death, STEP_SECONDS);
}

void crash_check_signal(enum process_end end, struct thread_snapshot snapshot)
{
    if (signals_are_watched())
        safe_steps_run(analyse, &(struct process_ending){end, 0, snapshot});
}

void crash_check_exit(enum process_end end, int code)
{
    if (!signals_are_watched())
        return;
    ucontext_t context = {0};
    getcontext(&context);
    safe_steps_run(analyse,
                   &(struct process_ending){end, code, thread_snapshot_now(&context, NULL)});
}
