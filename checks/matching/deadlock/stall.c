#include "checks/matching/deadlock/stall.h"

#include "base/options.h"
#include "report/finding.h"
#include "report/rank.h"
#include "state/thread.h"

#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_NEEDS_SHOWN = 3, PERIOD_NANOSECONDS = 500000000 };

/* So that a thread which can say what it waits for comes first. */
static const double WATCHDOG_DELAY = 1;
static const double EXPLAINED_TIMEOUT = 3;

/* One call of one thread. */
struct occasion {
    _Atomic(const struct thread *) thread;
    _Atomic uint64_t call_count;
};

struct sighting {
    uint64_t call_count;
    double since;
    bool is_reported;
};

static struct occasion self_reported, explained;
static pthread_t watchdog;
static bool is_watching;
static sem_t stop_request;

static void occasion_set(struct occasion *occasion)
{
    occasion->thread = this_thread;
    occasion->call_count = this_thread->call_count;
}

static bool occasion_is(const struct occasion *occasion, const struct thread *thread,
                        uint64_t count)
{
    return occasion->thread == thread && occasion->call_count == count;
}

static struct finding *begin(const struct function *function, const struct stack *stack)
{
    struct finding *finding = finding_begin(RULE_STALL, function->name, stack);
    if (finding)
        finding_message(finding, "%s has been blocked for more than %g s", function->name,
                        options.stall_timeout);
    return finding;
}

static void show_needs(struct finding *finding, struct wait *wait)
{
    struct wait_edges wait_edges = {0};
    unsigned count = 0;
    if (wait->list_wait_edges)
        wait->list_wait_edges(wait, &wait_edges);
    BYTE_BUFFER_EACH(struct wait_edge, wait_edge, &wait_edges.list)
    {
        const struct rank_run *run =
            (const struct rank_run *)wait_edges.runs.bytes + wait_edge->first_run;
        if (count++ == MAX_NEEDS_SHOWN)
            break;
        if (wait_edge->kind == WAIT_FOR_ANY_SENDER)
            finding_detail(finding, "it waits for any rank %s", wait_edge->text);
        else if (wait_edge->kind == WAIT_FOR_COLLECTIVE)
            finding_detail(finding, "it waits for the other members %s", wait_edge->text);
        else
            finding_detail(finding, "it waits for rank %d %s", run->first, wait_edge->text);
    }
    wait_edges_free(&wait_edges);
}

void stall_check(struct wait *wait, double now)
{
    if (LIKELY(now - wait->started_at < options.stall_timeout) || wait->is_stalled || !wait->call ||
        options.stall_timeout <= 0)
        return;
    wait->is_stalled = true;
    occasion_set(&self_reported);
    struct finding *finding = begin(wait->call->function, call_stack(wait->call));
    if (!finding)
        return;
    show_needs(finding, wait);
    finding_emit(finding);
    rank_flush();
}

void stall_end_job_if_stuck(void)
{
    occasion_set(&explained);
}

/* The call lives on its thread's stack, so what is read counts only if the thread is still in it.
 */
static void report_from_outside(const struct thread *thread, const struct call *call,
                                uint64_t count)
{
    const struct function *function = __atomic_load_n(&call->function, __ATOMIC_ACQUIRE);
    const struct stack *stack = __atomic_load_n(&call->stack, __ATOMIC_ACQUIRE);
    const void *return_address = __atomic_load_n(&call->return_address, __ATOMIC_ACQUIRE);
    if (thread->current != call || thread->call_count != count)
        return;
    struct finding *finding = begin(function, stack ? stack : stack_intern(&return_address, 1));
    if (!finding)
        return;
    finding_detail(finding, "it is inside the library, where what it waits for cannot be seen");
    finding_emit(finding);
    rank_flush();
}

static void look_at(const struct thread *thread, struct sighting *sighting, double now)
{
    const struct call *call = thread->current;
    uint64_t count = thread->call_count;
    if (!call || thread->has_ended || count != sighting->call_count || !thread->is_inside_mpi) {
        *sighting = (struct sighting){.call_count = count, .since = now};
        return;
    }
    if (occasion_is(&explained, thread, count) && now - sighting->since > EXPLAINED_TIMEOUT) {
        rank_flush();
        _exit(options.error_exitcode);
    }
    if (options.stall_timeout > 0 &&
        now - sighting->since > options.stall_timeout + WATCHDOG_DELAY && !sighting->is_reported &&
        !occasion_is(&self_reported, thread, count)) {
        sighting->is_reported = true;
        report_from_outside(thread, call, count);
    }
}

static bool is_told_to_stop(void)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + PERIOD_NANOSECONDS;
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    return sem_timedwait(&stop_request, &until) == 0;
}

static void *watch(void *unused)
{
    struct byte_buffer sightings = {0}; /* by thread number */
    while (!is_told_to_stop()) {
        double now = peers_clock();
        for (const struct thread *thread = thread_first(); thread; thread = thread->next) {
            while (!sightings.bytes || sightings.size <= thread->number * sizeof(struct sighting))
                *(struct sighting *)byte_buffer_extend(&sightings, sizeof(struct sighting)) =
                    (struct sighting){.since = now};
            look_at(thread, (struct sighting *)sightings.bytes + thread->number, now);
        }
    }
    byte_buffer_free(&sightings);
    return unused;
}

void stall_start_watchdog(void)
{
    sigset_t all, kept;
    sigfillset(&all);
    sem_init(&stop_request, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &kept); /* the program's signals are not for this thread */
    is_watching = pthread_create(&watchdog, NULL, watch, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &kept, NULL);
    if (is_watching)
        pthread_setname_np(watchdog, "mpiguard");
    else
        rank_note_unchecked(RULES(RULE_STALL), "stalls inside the library",
                            "no thread could be started");
}

void stall_stop_watchdog(void)
{
    if (!is_watching)
        return;
    sem_post(&stop_request);
    pthread_join(watchdog, NULL);
    is_watching = false;
}
