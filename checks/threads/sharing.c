/* What threads must not share even under MPI_THREAD_MULTIPLE. A call marks its communicator or its
 * requests with its thread, and takes the mark off when it returns or runs a callback. */
#include "checks/threads/threads.h"

#include "checks/report.h"
#include "state/objects/request_array.h"
#include "state/recorder.h"

static _Thread_local struct completion *marking_completion;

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
    recorder_count_collective(comm);
    const struct thread *other = thread_mark(&comm->thread_in_collective, call->thread);
    /* With one rank, the order of the two collectives cannot differ between ranks. */
    if (UNLIKELY(other) && level_allows_overlap() && (comm->size > 1 || comm->is_inter))
        report_shared(call, other, &comm->object);
}

void threads_leave_collective(struct call *call)
{
    thread_unmark(&call->communicator->thread_in_collective, call->thread);
}

/* Where several requests have one value, the record that we found is a guess. */
static bool is_surely_meant(const struct request *request)
{
    return request && request->is_active && !request->is_shared && request->newer == request;
}

/* A call on a remembered array marks the array, and not each request. */
static const struct thread *mark_request(struct request *request, struct thread *thread)
{
    const struct thread *other = thread_mark(&request->waiting_thread, thread);
    const struct request_array *array = PEEK(request->array);
    if (!other && array)
        other = PEEK(array->waiting_thread);
    return other && other != thread && !other->has_ended ? other : NULL;
}

void threads_enter_completion(struct completion *completion)
{
    struct call *call = &completion->call;
    if (completion->kind > COMPLETION_TEST || !level_allows_overlap())
        return;
    marking_completion = completion;
    if (completion->array)
        POKE(completion->array->waiting_thread, call->thread);
    COMPLETION_EACH_FRESH (index, completion) {
        struct request *request = completion->requests[index];
        const struct thread *other =
            is_surely_meant(request) ? mark_request(request, call->thread) : NULL;
        if (UNLIKELY(other) && !call->has_error)
            report_shared(call, other, &request->object);
    }
}

void threads_leave_completion(struct completion *completion)
{
    if (marking_completion != completion)
        return;
    marking_completion = NULL;
    if (completion->array)
        POKE(completion->array->waiting_thread, NULL);
    COMPLETION_EACH_FRESH (index, completion) {
        if (completion->requests[index])
            thread_unmark(&completion->requests[index]->waiting_thread, completion->call.thread);
    }
}

void threads_before_callback(struct call *call)
{
    threads_leave(call);
    if (call->communicator)
        threads_leave_collective(call);
    threads_leave_completion((struct completion *)call);
}
