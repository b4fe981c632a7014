/* The flow of transfer.c, cut down to the calls that programs make most: one send or one receive,
 * with arguments that are surely good. Any other call is handed over to that flow. */
#include "checks/arguments/plain_transfer.h"
#include "checks/overlap/overlap.h"
#include "interpose/allocator/memory_calls.h"
#include "interpose/flows/buffers.h"
#include "interpose/flows/flows.h"
#include "interpose/flows/journaled.h"
#include "interpose/flows/plan.h"
#include "interpose/flows/requests.h"
#include "interpose/messages/matching.h"
#include "state/abi/abi.h"
#include "state/objects/type.h"

static ALWAYS_INLINE void describe(struct transfer *transfer, struct communicator *communicator,
                                   const struct datatype *type, enum access access,
                                   bool is_blocking)
{
    struct call *call = &transfer->call;
    struct buffer *buffer = transfer_plain_buffer(transfer, access);
    transfer->is_plain = true;
    call->communicator = communicator;
    buffer->type = type;
    buffer->access = access;
    buffer->is_plain = true;
    transfer->send.block_count = transfer->receive.block_count = 1;
    call->buffers[0] = buffer;
    call->buffer_count = 1;
    if (access == ACCESS_WRITE && is_blocking && transfer->status == MPI_STATUS_IGNORE)
        transfer->status = &transfer->own_status;
}

/* False if the general flow has taken the call. */
static NOINLINE bool check_without_plan(struct transfer *transfer, enum access access,
                                        bool is_blocking)
{
    struct call *call = &transfer->call;
    const struct buffer *buffer = transfer_plain_buffer(transfer, access);
    uint64_t handles_ended = PEEK(registry_handles_ended);
    struct communicator *communicator =
        (struct communicator *)object_find_live(OBJECT_COMM, HANDLE_VALUE(transfer->comm));
    const struct datatype *type = type_model_if_ready(buffer->type_handle);
    if (UNLIKELY(!communicator || !type || call->has_error || options.needs_general_flows ||
                 !arguments_are_surely_good(transfer, communicator, access, is_blocking))) {
        transfer_check(transfer);
        return false;
    }
    describe(transfer, communicator, type, access, is_blocking);
    if (LIKELY(buffers_accept_one(call, buffer)))
        plan_make(transfer, access, handles_ended);
    else
        call_check_buffers(call, call);
    return true;
}

/* What may differ from call to call: the peer and tag, pending buffers, and the data. */
static ALWAYS_INLINE bool check_by_plan(struct transfer *transfer, enum access access,
                                        bool is_blocking)
{
    struct call *call = &transfer->call;
    const struct buffer *buffer = transfer_plain_buffer(transfer, access);
    const struct plan *plan = plan_find(transfer, access);
    if (UNLIKELY(!plan || call->has_error ||
                 !arguments_are_surely_good(transfer, plan->communicator, access, is_blocking)))
        return false;
    describe(transfer, plan->communicator, plan->type, access, is_blocking);
    uintptr_t low = (uintptr_t)buffer->address, high = low + buffer->count * plan->type->size;
    if (UNLIKELY(
            (!overlap_is_far(call, buffer, low, high) && !overlap_is_ruled_out(call, buffer)) ||
            (access == ACCESS_READ && plan->memory.is_scanned &&
             !memory_run_is_written(call, low, high))))
        call_check_buffers(call, call);
    return true;
}

static ALWAYS_INLINE void begin(struct transfer *transfer, enum access access, bool is_blocking)
{
    struct call *call = &transfer->call;
    if (UNLIKELY(!call_begin_as(call, access == ACCESS_READ ? CALL_SEND : CALL_RECEIVE)) ||
        (UNLIKELY(!check_by_plan(transfer, access, is_blocking)) &&
         !check_without_plan(transfer, access, is_blocking)))
        return;
    call_forward(call);
    if (level_is_full())
        matching_before_plain(transfer, access, is_blocking);
}

static NOINLINE void start_with_record(struct transfer *transfer, enum access access)
{
    struct call *call = &transfer->call;
    journal_settle();
    call->request = access == ACCESS_READ ? request_create_plain_send(transfer)
                                          : request_create_plain_receive(transfer);
    if (level_is_full())
        matching_after_plain(transfer, access, false);
    if (LIKELY(call->request))
        request_launch_active(call, call->request);
}

static ALWAYS_INLINE void end(struct transfer *transfer, enum access access, bool is_blocking)
{
    struct call *call = &transfer->call;
    if (UNLIKELY(!transfer->is_plain || !call_succeeded(call) ||
                 (!is_blocking && *call->request_handle == MPI_REQUEST_NULL))) {
        transfer_end(transfer);
        return;
    }
    if (!is_blocking && UNLIKELY(!journaled_start(transfer, access)))
        start_with_record(transfer, access);
    if (is_blocking && level_is_full())
        matching_after_plain(transfer, access, true);
    if (is_blocking && access == ACCESS_WRITE && call_succeeded(call)) {
        buffers_note_received(call, abi_status_bytes(transfer->status));
        memory_unpaint_status(transfer->status);
    }
    call_end(call);
}

#define DEFINE_FLOW(name, access, is_blocking)                                                     \
    void name##_begin(struct transfer *transfer)                                                   \
    {                                                                                              \
        begin(transfer, access, is_blocking);                                                      \
    }                                                                                              \
    void name##_end(struct transfer *transfer)                                                     \
    {                                                                                              \
        end(transfer, access, is_blocking);                                                        \
    }

DEFINE_FLOW(plain_send, ACCESS_READ, true)
DEFINE_FLOW(plain_isend, ACCESS_READ, false)
DEFINE_FLOW(plain_receive, ACCESS_WRITE, true)
DEFINE_FLOW(plain_ireceive, ACCESS_WRITE, false)
