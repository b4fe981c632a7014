#include "base/options.h"
#include "checks/deadlock/deadlock.h"
#include "report/finding.h"
#include "report/rank.h"
#include "state/thread.h"

#include <unistd.h>

enum { MAX_EDGES_SHOWN = 3 };

/* A thread gets the first chance to report itself, since only it knows what it waits for. */
static const double WATCHDOG_DELAY = 1;
/* For how long a call may last once a finding has shown that it may hang. */
static const double EXPLAINED_TIMEOUT = 3;

/* One call of one thread. */
struct call_id {
    _Atomic(const struct thread *) thread;
    _Atomic uint64_t call_count;
};

/* What the watchdog last saw of a thread. */
struct seen_call {
    uint64_t call_count;
    double since;
    bool is_reported;
};

static struct call_id self_reported, explained;

static void set_to_this_call(struct call_id *call_id)
{
    call_id->thread = this_thread;
    call_id->call_count = this_thread->call_count;
}

static bool is_that_call(const struct call_id *call_id, const struct thread *thread, uint64_t count)
{
    return call_id->thread == thread && call_id->call_count == count;
}

static struct finding *begin(const struct function *function, const struct stack *stack)
{
    struct finding *finding = finding_begin(RULE_STALL, function->name, stack);
    if (finding)
        finding_message(finding, "%s has been blocked for more than %g s", function->name,
                        options.stall_timeout);
    return finding;
}

static void show_edges(struct finding *finding, struct wait *wait)
{
    struct wait_edges edges = {0};
    const struct wait_edge *edge = NULL;
    if (wait->list_wait_edges)
        wait->list_wait_edges(wait, &edges);
    for (int i = 0;
         i < MAX_EDGES_SHOWN && (edge = chunk_next_tagged(&edges.chunks, WAIT_EDGE_TAG, edge));
         i++) {
        if (edge->kind == WAIT_FOR_ANY_SENDER)
            finding_detail(finding, "it waits for any rank %s", edge->text);
        else if (edge->kind == WAIT_FOR_COLLECTIVE)
            finding_detail(finding, "it waits for the other members %s", edge->text);
        else
            finding_detail(finding, "it waits for rank %d %s", edge->runs->first, edge->text);
    }
    byte_buffer_free(&edges.chunks);
}

void stall_check(struct wait *wait, double now)
{
    if (LIKELY(now - wait->started_at < options.stall_timeout) || wait->is_stalled || !wait->call ||
        options.stall_timeout <= 0)
        return;
    wait->is_stalled = true;
    set_to_this_call(&self_reported);
    struct finding *finding = begin(wait->call->function, call_stack(wait->call));
    if (!finding)
        return;
    show_edges(finding, wait);
    finding_emit(finding);
    rank_flush();
}

void stall_end_job_if_stuck(void)
{
    set_to_this_call(&explained);
}

/* The call lives on its thread's stack, so what is read counts only if it is still running. */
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

static void look_at(const struct thread *thread, struct seen_call *seen, double now)
{
    const struct call *call = thread->current;
    uint64_t count = thread->call_count;
    if (!call || thread->has_ended || count != seen->call_count || !thread->is_inside_mpi) {
        *seen = (struct seen_call){.call_count = count, .since = now};
        return;
    }
    if (is_that_call(&explained, thread, count) &&
        now - seen->since > EXPLAINED_TIMEOUT + options.wait_for_debugger) {
        rank_flush();
        _exit(options.error_exitcode);
    }
    if (options.stall_timeout > 0 && now - seen->since > options.stall_timeout + WATCHDOG_DELAY &&
        !seen->is_reported && !is_that_call(&self_reported, thread, count)) {
        seen->is_reported = true;
        report_from_outside(thread, call, count);
    }
}

void stall_watch(double now)
{
    static VECTOR(struct seen_call) threads_seen; /* by thread number */
    for (const struct thread *thread = thread_first(); thread; thread = thread->next) {
        while (threads_seen.count <= (size_t)thread->number)
            PEERS_PUSH(&threads_seen, (struct seen_call){.since = now});
        look_at(thread, &threads_seen.items[thread->number], now);
    }
}
