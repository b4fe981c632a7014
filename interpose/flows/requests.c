#include "interpose/flows/requests.h"

#include "checks/verify/verify.h"
#include "interpose/flows/buffers.h"
#include "interpose/messages/matching.h"
#include "interpose/windows/windows.h"
#include "state/abi/abi.h"

#include <stdlib.h>

static bool duplicates_communicator(const struct call *call)
{
    return call->function->descriptor == DESCRIPTOR_GENERAL &&
           call->function->flags & FUNCTION_COLLECTIVE && call->communicator;
}

static COLD void note_duplication(struct request *request, bool is_under_way)
{
    communicator_pending_duplications += is_under_way ? 1 : -1;
    if (request->descriptor.general.created)
        request->descriptor.general.created->is_unfinished = is_under_way;
}

static int64_t bytes_received(const struct request *request, const MPI_Status *status)
{
    int is_cancelled = 0;
    if (UNLIKELY(request->cancel_requested))
        PMPI_Test_cancelled(status, &is_cancelled);
    return is_cancelled ? 0 : abi_status_bytes(status);
}

static void finish_one(struct call *call, struct request *request, const MPI_Status *status)
{
    if (!request->is_active || request->is_done)
        return;
    request->is_done = true;
    enum descriptor descriptor = request->call->function->descriptor;
    bool is_counted = descriptor == DESCRIPTOR_TRANSFER || descriptor == DESCRIPTOR_LOCAL_ACCESS;
    /* MPICH leaves the count out of the status of these. */
    const struct transfer *transfer = request_transfer(request);
    if (transfer && (transfer->is_partitioned || transfer->send_mode != SEND_NONE))
        is_counted = false;
    buffers_end_pending(call, &request->pending_buffers,
                        is_counted && status && call_succeeded(call)
                            ? bytes_received(request, status)
                            : RECEIVED_EVERYTHING);
    if (level_is_full())
        matching_request_completed(call, request, status);
    if (descriptor == DESCRIPTOR_RMA_ACCESS || descriptor == DESCRIPTOR_COLLECTIVE ||
        (transfer && transfer->is_partitioned))
        rma_request_completed(call, request);
    if (UNLIKELY(options.verify))
        verify_request_completed(call, request, status);
    if (UNLIKELY(duplicates_communicator(request->call)))
        note_duplication(request, false);
}

/* We cannot tell which of the requests with one value the program has completed. Until now it had
 * completed none, so all their buffers can be judged; from now on, none can. */
static void finish_shared(struct call *call)
{
    for (struct request *request = requests_take_undone_shared(), *next; request; request = next) {
        next = request->next_undone;
        finish_one(call, request, NULL);
        object_unpin(&request->object);
    }
}

void request_finish(struct call *call, struct request *request, const MPI_Status *status)
{
    request->is_known_complete = true;
    if (!request->is_shared)
        finish_one(call, request, status);
    else
        finish_shared(call);
}

void request_launch_active(struct call *call, struct request *request)
{
    if (UNLIKELY(duplicates_communicator(call)))
        note_duplication(request, true);
    /* With several threads, one could complete a shared request while another records its buffers.
     */
    if (UNLIKELY(request->is_shared && thread_count > 1))
        finish_one(call, request, NULL);
    else if (request->is_shared)
        request_list_undone_shared(request);
    if (!request->is_done && call->function->descriptor != DESCRIPTOR_RMA_ACCESS)
        buffers_begin_pending(call, &request->pending_buffers);
}

void request_activate(struct call *call, struct request *request)
{
    if (!request->is_persistent || request->is_active)
        return;
    request->is_active = true;
    request->is_done = request->is_known_complete = request->cancel_requested = false;
    request->started_at = call_stack(call);
    const struct transfer *transfer = request_transfer(request);
    if (transfer && UNLIKELY(transfer->is_partitioned) && transfer->send_mode != SEND_NONE) {
        free(request->ready_partitions);
        request->ready_partitions = calloc(transfer->partitions, sizeof(atomic_bool));
    }

    /* The pending buffers belong to the line that starts the operation, and to this thread. */
    struct call *described = request->call;
    described->stack = request->started_at;
    described->thread = call->thread;
    described->frame = call->frame;
    described->return_address = call->return_address;
    described->has_error = call->has_error;
    buffers_begin_pending(described, &request->pending_buffers);
    described->stack = request->object.created_at;
}

void requests_release(struct completion *completion)
{
    int ended = requests_unclaim(completion);
    quarantine_after_requests(completion->requests, ended);
    for (int index = 0; index < ended; index++)
        object_unpin(&completion->requests[index]->object);
}
