#include "interpose/flows/requests.h"

#include "interpose/files/files.h"
#include "interpose/flows/buffers.h"
#include "interpose/flows/inspection.h"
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
    if (request->descriptor->general.created)
        request->descriptor->general.created->is_unfinished = is_under_way;
}

static inline int64_t bytes_received(const struct call *call, const struct request *request,
                                     const MPI_Status *status)
{
    /* Only memcheck is told how much of a buffer was written. */
    if (LIKELY(!lifecycle.is_under_valgrind) || !status || !call_succeeded(call))
        return RECEIVED_EVERYTHING;
    int is_cancelled = 0;
    if (UNLIKELY(request->cancel_requested))
        PMPI_Test_cancelled(status, &is_cancelled);
    return is_cancelled ? 0 : abi_status_bytes(status);
}

static NOINLINE void finish_any_kind(struct call *call, struct request *request,
                                     const MPI_Status *status)
{
    enum descriptor descriptor = request->call->function->descriptor;
    const struct transfer *transfer = request_transfer(request);
    /* MPICH leaves the count out of the status of the other transfers. */
    bool is_counted = descriptor == DESCRIPTOR_LOCAL_ACCESS ||
                      (request->only_receives && !transfer->is_partitioned);
    bool is_gone =
        UNLIKELY(options.needs_general_flows) && pending_buffers_are_gone(request->pending_buffers);
    buffers_end_pending(call, &request->pending_buffers,
                        is_counted ? bytes_received(call, request, status) : RECEIVED_EVERYTHING);
    if (level_is_full())
        matching_request_completed(call, request, status);
    if (descriptor == DESCRIPTOR_RMA_ACCESS || descriptor == DESCRIPTOR_COLLECTIVE ||
        (transfer && transfer->is_partitioned))
        rma_request_completed(call, request);
    if (descriptor == DESCRIPTOR_LOCAL_ACCESS)
        files_end_access(request->descriptor->local_access.file,
                         &request->descriptor->local_access.pending);
    if (UNLIKELY(options.needs_general_flows))
        inspection_request_completed(call, request, status, is_gone);
    if (UNLIKELY(duplicates_communicator(request->call)))
        note_duplication(request, false);
}

static ALWAYS_INLINE void finish_one(struct call *call, struct request *request,
                                     const MPI_Status *status)
{
    if (!request->is_active || request->is_done)
        return;
    request->is_done = true;
    if (!request->is_plain) {
        finish_any_kind(call, request, status);
        return;
    }
    buffers_end_pending(call, &request->pending_buffers,
                        request->sends ? RECEIVED_EVERYTHING
                                       : bytes_received(call, request, status));
    if (level_is_full())
        matching_request_completed(call, request, status);
}

/* We cannot tell which of the requests with one value the program has completed. Until now it had
 * completed none, so all their buffers can be judged; from now on, none can. */
static NOINLINE void finish_shared(struct call *call)
{
    struct request *list = requests_take_undone_shared();
    for (struct request *request = list; request; request = request->next_undone)
        finish_one(call, request, NULL);
    while ((list = requests_unpin_undone(list))) {
        struct request *ended = list;
        list = list->next_undone;
        object_unpin(&ended->object);
    }
}

static ALWAYS_INLINE void finish(struct call *call, struct request *request,
                                 const MPI_Status *status)
{
    request->is_known_complete = true;
    if (!request->is_shared)
        finish_one(call, request, status);
    else if (requests_have_undone_shared())
        finish_shared(call);
}

void request_finish(struct call *call, struct request *request, const MPI_Status *status)
{
    finish(call, request, status);
}

void requests_finish_all(struct completion *completion)
{
    const MPI_Status *status = completion->statuses;
    struct request *const *each = completion->requests, *const *end = each + completion->count;
    for (; each < end; each++, status++) {
        struct request *request = *each;
        if (request && request->is_active) {
            finish(&completion->call, request, status);
            request->is_active = false;
        }
    }
}

/* With several threads, one could complete a shared request while another records its buffers. */
NOINLINE void request_admit_shared(struct call *call, struct request *request)
{
    if (thread_count > 1)
        finish_one(call, request, NULL);
    else
        request_list_undone_shared(request);
}

void request_launch_active(struct call *call, struct request *request)
{
    if (UNLIKELY(duplicates_communicator(call)))
        note_duplication(request, true);
    if (request_begin_pending(call, request) && call->function->descriptor != DESCRIPTOR_RMA_ACCESS)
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
    struct ended_requests ended = requests_unclaim(completion);
    quarantine_after_requests(&ended);
    for (struct request *request = ended.rest, *next; request; request = next) {
        next = request->next_ended;
        object_unpin(&request->object);
    }
}
