/* What threads must not share even under MPI_THREAD_MULTIPLE. A call marks its communicator or its
 * requests with its thread, for as long as it is sure to take the mark off again. */
#include "checks/threads/threads.h"

#include "checks/report.h"
#include "state/thread.h"

static _Thread_local struct completion *marking_completion;

/* Returns the other thread whose mark was there, if any. */
static inline const struct thread *put_mark(_Atomic(struct thread *) *mark, struct thread *thread)
{
    const struct thread *other = atomic_load_explicit(mark, memory_order_relaxed);
    atomic_store_explicit(mark, thread, memory_order_relaxed);
    return UNLIKELY(other && other != thread) && !other->has_ended ? other : NULL;
}

static inline void take_mark(_Atomic(struct thread *) *mark, const struct thread *thread)
{
    if (atomic_load_explicit(mark, memory_order_relaxed) == thread)
        atomic_store_explicit(mark, NULL, memory_order_relaxed);
}

static COLD void report_shared(struct call *call, const struct thread *other,
                               const struct object *object)
{
    struct finding *finding = level_begin_overlap(call, RULE_THREAD_LEVEL, other);
    if (!finding)
        return;
    bool is_request = object->kind == OBJECT_REQUEST;
    finding_message(finding, "%s is given a %s", call->function->name,
                    is_request ? "request that another thread is waiting for or testing"
                               : "communicator on which another thread is in a collective call");
    finding_object_history(finding, object);
    finding_help(finding, is_request ? "let one thread at a time complete a request"
                                     : "order the calls, or give each thread a duplicate");
    finding_emit(finding);
}

void threads_enter_collective(struct call *call)
{
    struct communicator *comm = call->communicator;
    const struct thread *other = put_mark(&comm->thread_in_collective, call->thread);
    /* A lone rank has nobody to disagree with about the order. */
    if (UNLIKELY(other) && level_allows_overlap() && (comm->size > 1 || comm->is_inter))
        report_shared(call, other, &comm->object);
}

void threads_leave_collective(struct call *call)
{
    take_mark(&call->communicator->thread_in_collective, call->thread);
}

/* Where several requests have one value, the record that we found is a guess. */
static bool is_surely_meant(const struct request *request)
{
    return request && request->is_active && !request->is_shared && request->newer == request;
}

void threads_enter_completion(struct completion *completion)
{
    struct call *call = &completion->call;
    if (completion->kind > COMPLETION_TEST || !level_allows_overlap())
        return;
    marking_completion = completion;
    for (int index = 0; index < completion->count; index++) {
        struct request *request = completion->requests[index];
        const struct thread *other =
            is_surely_meant(request) ? put_mark(&request->waiting_thread, call->thread) : NULL;
        if (UNLIKELY(other) && !call->is_faulted)
            report_shared(call, other, &request->object);
    }
}

void threads_leave_completion(struct completion *completion)
{
    if (marking_completion != completion)
        return;
    marking_completion = NULL;
    for (int index = 0; index < completion->count; index++) {
        if (completion->requests[index])
            take_mark(&completion->requests[index]->waiting_thread, completion->call.thread);
    }
}

void threads_before_callback(struct call *call)
{
    threads_leave(call);
    if (call->communicator)
        threads_leave_collective(call);
    threads_leave_completion((struct completion *)call);
}
