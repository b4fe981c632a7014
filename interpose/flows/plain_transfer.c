/* The flow of transfer.c, cut down to the calls that programs make most: one send or one receive,
 * with arguments that are surely good. Any other call is handed over to that flow. */
#include "checks/arguments/plain_transfer.h"
#include "interpose/allocator/memory_calls.h"
#include "interpose/flows/buffers.h"
#include "interpose/flows/flows.h"
#include "interpose/flows/requests.h"
#include "interpose/messages/matching.h"
#include "state/abi/abi.h"
#include "state/objects/type.h"

static ALWAYS_INLINE void begin(struct transfer *transfer, enum access access, bool is_blocking)
{
    struct call *call = &transfer->call;
    if (UNLIKELY(!call_begin_as(call, access == ACCESS_READ ? CALL_SEND : CALL_RECEIVE)))
        return;
    struct buffer *buffer = transfer_plain_buffer(transfer, access);
    struct communicator *communicator =
        (struct communicator *)object_find_live(OBJECT_COMM, HANDLE_VALUE(transfer->comm));
    const struct datatype *type = type_model_if_ready(buffer->type_handle);
    if (UNLIKELY(!communicator || !type || call->has_error || options.verify ||
                 !arguments_are_surely_good(transfer, communicator, access, is_blocking))) {
        transfer_check(transfer);
        return;
    }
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

    if (UNLIKELY(!buffers_accept_one(call, buffer)))
        call_check_buffers(call, call);
    call_forward(call);
    if (level_is_full())
        matching_before_plain(transfer, access, is_blocking);
}

static ALWAYS_INLINE void launch(struct transfer *transfer, enum access access)
{
    struct call *call = &transfer->call;
    const struct buffer *buffer = transfer_plain_buffer(transfer, access);
    if (UNLIKELY(call_is_suspect(call)))
        request_launch_active(call, call->request);
    else if (request_begin_pending(call, call->request))
        buffers_begin_pending_one(call,
                                  (struct region){buffer->address, buffer->count, buffer->type},
                                  access, &call->request->pending_buffers);
}

static ALWAYS_INLINE void end(struct transfer *transfer, enum access access, bool is_blocking)
{
    struct call *call = &transfer->call;
    if (UNLIKELY(!transfer->is_plain || !call_succeeded(call) ||
                 (!is_blocking && *call->request_handle == MPI_REQUEST_NULL))) {
        transfer_end(transfer);
        return;
    }
    if (!is_blocking)
        call->request = access == ACCESS_READ ? request_create_plain_send(transfer)
                                              : request_create_plain_receive(transfer);
    if (level_is_full())
        matching_after_plain(transfer, access, is_blocking);
    if (!is_blocking) {
        if (LIKELY(call->request))
            launch(transfer, access);
    } else if (access == ACCESS_WRITE && call_succeeded(call)) {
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
