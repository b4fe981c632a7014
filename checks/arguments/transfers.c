/* Point-to-point calls, and the calls on their requests. */
#include "checks/arguments/shared.h"
#include "state/thread.h"

static inline bool check_send(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    return transfer->destination == MPI_PROC_NULL ||
           (CHECK_RANK(call, FIELD_VALUE(transfer->destination), call->communicator->peer_count,
                       OR_PROC_NULL) &&
            CHECK_TAG(call, FIELD_VALUE(transfer->send_tag), false) &&
            check_plain_buffer(call, &transfer->send));
}

static inline bool check_envelope(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    bool takes_wildcards = !transfer->is_partitioned;
    return transfer->source == MPI_PROC_NULL ||
           (CHECK_RANK(call, FIELD_VALUE(transfer->source), call->communicator->peer_count,
                       OR_PROC_NULL | (takes_wildcards ? OR_ANY_SOURCE : 0)) &&
            CHECK_TAG(call, FIELD_VALUE(transfer->receive_tag), takes_wildcards));
}

static NOINLINE bool check_probe(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    return check_envelope(transfer) &&
           (transfer->flag || !call_parameter(call, &transfer->flag) ||
            invalid_null(call, "flag")) &&
           (transfer->receive_mode == PROBE_PLAIN || CHECK_POINTER(call, transfer->message_handle));
}

static inline bool check_receive(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    bool names_message = LIKELY(transfer->receive_mode == RECEIVE_POSTED) ? check_envelope(transfer)
                         : transfer->receive_mode == RECEIVE_MATCHED
                             ? CHECK_POINTER(call, transfer->message_handle)
                             : check_probe(transfer);
    return names_message && check_plain_buffer(call, &transfer->receive) &&
           (!call_is_blocking(call) || check_status_pointer(call, &transfer->status));
}

static NOINLINE bool check_partitions(struct transfer *transfer)
{
    if (transfer->partitions == 0)
        nonportable_argument(&transfer->call,
                             "partitions is 0, and the standard asks for at least 1");
    return CHECK_COUNT(&transfer->call, FIELD_VALUE(transfer->partitions));
}

void arguments_check_transfer(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    if (UNLIKELY(!((!call->communicator || handles_check_finished(call)) &&
                   (transfer->send_mode == SEND_NONE || check_send(transfer)) &&
                   (transfer->receive_mode == RECEIVE_NONE || check_receive(transfer)) &&
                   (LIKELY(!transfer->is_partitioned) || check_partitions(transfer)) &&
                   check_request_pointer(call))))
        call->is_unsound = true;
    else if (UNLIKELY(transfer->send_mode == SEND_BUFFERED) &&
             !(call->function->flags & FUNCTION_PERSISTENT))
        bsend_check_room(call, transfer);
}

static inline bool check_results(struct completion *completion)
{
    struct call *call = &completion->call;
    bool has_one_status = completion->scope == SCOPE_ONE || completion->scope == SCOPE_ANY;
    if ((has_one_status || completion->count > 0) &&
        !check_status_pointer(call, &completion->statuses))
        return false;
    if (completion->scope == SCOPE_SOME)
        return CHECK_POINTER(call, completion->done_count) &&
               (completion->count == 0 || CHECK_POINTER(call, completion->indices));
    return (completion->scope != SCOPE_ANY || CHECK_POINTER(call, completion->index)) &&
           (completion->kind == COMPLETION_WAIT || CHECK_POINTER(call, completion->flag));
}

void arguments_check_completion(struct completion *completion)
{
    struct call *call = &completion->call;
    if (UNLIKELY(!(CHECK_COUNT(call, FIELD_VALUE(completion->count)) &&
                   (completion->count == 0 || CHECK_POINTER(call, completion->handles)) &&
                   (completion->kind >= COMPLETION_START || check_results(completion)))))
        call->is_unsound = true;
    else if (UNLIKELY(bsend_has_persistent_sends) && completion->kind == COMPLETION_START)
        bsend_check_starts(completion);
}

bool arguments_explain_failure(struct call *call, int error_class)
{
    const struct thread *thread = call->thread;
    if (thread->doubted_call == call && thread->doubted_call_count == thread->call_count)
        return !invalid_argument(call, "%s; this library refuses it", thread->doubt);
    return error_class == MPI_ERR_BUFFER && bsend_explain(call);
}
