#include "interpose/watchpoints/watching.h"

#include "base/files.h"
#include "base/options.h"
#include "checks/overlap/overlap.h"
#include "checks/watchpoints/hits.h"
#include "interpose/watchpoints/slots.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/rma/records/loops.h"
#include "state/rma/rma_window.h"
#include "state/thread.h"
#include "state/transport/wait.h"
#include "symbols/python.h"
#include "symbols/stack_record.h"

#include <stdlib.h>
#include <sys/param.h>

/* A thread earns credit as time passes, and spends it on watching; all in seconds. For new sites it
 * may go into debt, and beyond that it has a reserve for the first pass of each. */
static const double earning_rate = 0.002, full_credit = 5e-3, credit_to_wake = 0.3e-3;
static const double debt_for_new_sites = 3e-3, debt_max = 50e-3, full_reserve = 4e-3;
static const double call_price = 0.3e-6, hit_price = 15e-6;
/* System calls are timed, but a thread that loses its processor in one has spent nothing. */
static const double system_call_price_max = 20e-6;
/* Some processors copy memory slowly while a watchpoint is on. */
static const double price_of_running_second = 0.05;

enum { NAP_CALLS = 256, CALLS_AFTER_NEW_SITE = 256, THREADS_MAX = 8, OPENINGS_MAX = 64 };

struct watching {
    bool is_refused; /* so receive buffers are only looked at */
    bool is_resting, is_in_call;
    double credit, reserve, spent, accounted_at, timer_started_at;
    double cpu_time, cpu_time_read_at;
    struct watchpoints points;
    struct slots slots;
    struct watch_hit hit;
    struct hits hits;
};

_Thread_local int watching_countdown;
static _Thread_local struct watching *own;
static pthread_key_t end_key;
static atomic_int watching_threads, openings;

static bool is_wanted(void)
{
    return options.watchpoints && !lifecycle.is_under_valgrind && !loads_stores_are_watched &&
           (rule_enabled(RULE_BUFFER_IN_USE) || rule_enabled(RULE_RMA_RACE));
}

static void stop(void *state)
{
    struct watching *watching = state;
    if (watching->points.ring)
        watchpoints_close(&watching->points);
    free(watching);
    pthread_setspecific(end_key, own = NULL);
    watching_threads--;
}

static void stop_in_child(void)
{
    if (own && own->points.ring)
        watchpoints_disown(&own->points);
    pthread_setspecific(end_key, own = NULL);
    openings = OPENINGS_MAX;
}

static void prepare_process(void)
{
    pthread_key_create(&end_key, stop);
    pthread_atfork(NULL, NULL, stop_in_child);
}

/* A debugger needs watchpoints for its own. */
static bool may_have_debugger(void)
{
    char status[1024];
    return options.wait_for_debugger > 0 ||
           (file_read_start("/proc/self/status", status, sizeof status) > 0 &&
            !strstr(status, "\nTracerPid:\t0\n"));
}

static COLD struct watching *start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (watching_threads >= THREADS_MAX || openings >= OPENINGS_MAX ||
        !(own = calloc(1, sizeof *own)))
        return NULL;
    watching_threads++;
    openings++;
    pthread_once(&once, prepare_process);
    pthread_setspecific(end_key, own);
    unsigned wanted = may_have_debugger() ? ARCH_WATCHPOINTS_BESIDE_DEBUGGER : WATCHPOINTS_MAX;
    const char *refusal = watchpoints_open(&own->points, wanted);
    if (refusal)
        rank_note_limit(RULES(RULE_BUFFER_IN_USE, RULE_RMA_RACE),
                        "loads and stores of pending buffers and windows", refusal);
    own->is_refused = refusal;
    own->slots.count = refusal ? WATCHPOINTS_MAX : own->points.count;
    own->credit = full_credit;
    own->reserve = full_reserve;
    own->accounted_at = seconds_now();
    return own;
}

static enum admission admission_of(const struct watching *watching)
{
    return !watching->is_resting                    ? ADMIT_ALL
           : watching->credit > -debt_for_new_sites ? ADMIT_NEW_SITES
           : watching->reserve > 0                  ? ADMIT_UNSEEN_SITES
                                                    : ADMIT_NONE;
}

/* No less than the CPU time that the thread has had since the account was settled. That clock needs
 * a system call, so it is read at most once in a millisecond. */
static double busy_seconds(struct watching *watching, double now)
{
    double seconds = now - watching->accounted_at, before = watching->cpu_time;
    struct timespec time;
    if (now - watching->cpu_time_read_at < 1e-3 || clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time))
        return seconds;
    watching->cpu_time = (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
    watching->cpu_time_read_at = now;
    return MIN(seconds, watching->cpu_time - before);
}

static void settle_account(struct watching *watching)
{
    double now = seconds_now(), seconds = now - watching->accounted_at;
    double busy = busy_seconds(watching, now);
    bool uses_reserve = admission_of(watching) < ADMIT_NEW_SITES;
    double earned = seconds * earning_rate / (uses_reserve ? 2 : 1);
    double credit = watching->credit + earned - (uses_reserve ? 0 : watching->spent) -
                    (watching->points.is_running ? busy * price_of_running_second : 0);
    watching->reserve =
        MIN(watching->reserve + earned - (uses_reserve ? watching->spent : 0), full_reserve);
    watching->credit = MIN(MAX(credit, -debt_max), full_credit);
    watching->is_resting = credit < (watching->is_resting ? credit_to_wake : 0);
    watching->accounted_at = now;
    watching->spent = 0;
}

/* Those that were made since the account was settled. */
static void charge_system_calls(struct watching *watching)
{
    double most = (double)watching->points.system_calls * system_call_price_max;
    double taken = most > 0 ? seconds_now() - watching->accounted_at : 0;
    watching->spent += MIN(taken, most);
    watching->points.system_calls = 0;
}

/* Without watchpoints, a store still shows if it makes a byte change twice. */
static void look_at_receives(const struct slots *slots)
{
    for (unsigned i = 0; i < slots->count && thread_count == 1; i++) {
        uintptr_t address = slots->watches[i].address;
        if (!address)
            continue;
        PENDING_EACH (pending, USAGE_BIT(USAGE_WRITTEN), address, address + 1)
            if (overlap_may_blame(pending))
                byte_watch_look(pending);
    }
}

/* `call` is NULL for hits that were made inside MPI. */
static void take_hits(struct watching *watching, struct call *call)
{
    if (watching->is_refused)
        look_at_receives(&watching->slots);
    watching->hits.blamed = NULL;
    while (watchpoints_take_hit(&watching->points, &watching->hit)) {
        watching->spent += call ? 2 * hit_price : hit_price;
        if (call)
            hits_judge(&watching->hits, &watching->hit, call);
    }
}

/* In such a call the library copies data, which would hit the watchpoints or be slowed by them. */
static bool may_block(const struct call *call)
{
    const struct function *function = call->function;
    switch (function->descriptor) {
    case DESCRIPTOR_COMPLETION:
        return ((const struct completion *)call)->kind == COMPLETION_WAIT;
    case DESCRIPTOR_GENERAL:
        return function->flags & FUNCTION_COLLECTIVE;
    case DESCRIPTOR_RMA_ACCESS:
        return false;
    default:
        return call_is_blocking(call);
    }
}

COLD void watching_enter_mpi(struct call *call)
{
    struct watching *watching = own;
    if (!watching || call->outer)
        return;
    /* The last call has not ended if a callback left it by an exception. */
    take_hits(watching, watching->is_in_call || !is_wanted() ? NULL : call);
    watching->is_in_call = true;
    if (watching->points.is_running && may_block(call)) {
        settle_account(watching);
        watchpoints_pause(&watching->points);
        charge_system_calls(watching);
    }
}

COLD void watching_offer(struct pending_buffer *pending)
{
    if (pending->kind != PENDING_OPERATION || !overlap_may_blame(pending) || !is_wanted() ||
        !rule_enabled(RULE_BUFFER_IN_USE))
        return;
    struct watching *watching = own ?: start();
    bool is_plain_receive = pending->function->descriptor == DESCRIPTOR_TRANSFER &&
                            pending->access == ACCESS_WRITE && pending->is_run;
    if (watching && (!watching->is_refused || is_plain_receive) &&
        slots_offer_buffer(&watching->slots, pending, admission_of(watching),
                           watching->is_refused) &&
        watching->is_refused)
        byte_watch_begin_receive(pending);
}

/* The timer is for a long time without any call, so it need not start anew at each. */
static bool run(struct watching *watching)
{
    bool restarts_timer = watching->accounted_at - watching->timer_started_at > 0.1;
    if (restarts_timer)
        watching->timer_started_at = watching->accounted_at;
    return watchpoints_run(&watching->points, watching->slots.watches, restarts_timer);
}

static bool has_windows(void)
{
    return thread_count == 1 && rma_windows && rule_enabled(RULE_RMA_RACE);
}

/* Returns the number of calls to sleep for. They vary, so as not to wake at one point of a loop. */
static int leave_mpi(struct watching *watching)
{
    struct slots *slots = &watching->slots;
    take_hits(watching, NULL);
    watching->is_in_call = false;
    settle_account(watching);
    slots->calls++;
    slots_expire(slots, admission_of(watching));
    if (!watching->is_refused && has_windows())
        slots_offer_window(slots, admission_of(watching));
    bool is_idle = slots_are_empty(slots);
    if (is_idle) {
        watchpoints_pause(&watching->points);
    } else if (!watching->is_refused && !run(watching)) {
        stop(watching); /* the next new site opens them again */
        return 0;
    }
    charge_system_calls(watching);
    watching->spent += call_price;
    bool awaits_next_pass = admission_of(watching) >= ADMIT_NEW_SITES &&
                            slots->calls - slots->last_new_site <= CALLS_AFTER_NEW_SITE;
    return is_idle && watching->is_resting && !awaits_next_pass
               ? NAP_CALLS + (int)hash_slot(slots->calls, 7)
               : 0;
}

COLD void watching_leave_mpi(struct call *call)
{
    watching_countdown = 0;
    if (call->outer)
        return;
    if (!is_wanted() || call_is(call, FN_Finalize)) {
        if (own)
            stop(own);
        watching_countdown = is_wanted() ? 0 : INT_MAX;
        return;
    }
    stack_clear_at_new_stack(&watching_countdown);
    if (own || (has_windows() && start()))
        watching_countdown = leave_mpi(own);
    else if (!python_is_present) /* whose stacks do not wake it */
        watching_countdown = INT_MAX;
}
