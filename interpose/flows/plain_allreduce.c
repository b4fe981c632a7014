/* The flow of collective.c, cut down to an MPI_Allreduce whose arguments are
 * surely good. Solvers make several in each iteration, of a few bytes each. */
#include "checks/reductions/reductions.h"
#include "interpose/flows/buffers.h"
#include "interpose/flows/call.h"
#include "interpose/flows/flows.h"
#include "interpose/messages/collective.h"
#include "interpose/messages/matching.h"
#include "state/objects/type.h"
#include "state/transport/piggyback.h"

static inline void list_buffer(struct call *call, int index, struct buffer *buffer,
                               const struct datatype *type, enum access access)
{
    buffer->type = type;
    buffer->access = access;
    buffer->block_count = 1;
    buffer->is_plain = true;
    call->buffers[index] = buffer;
}

/* Changes nothing if it returns false. */
static inline bool resolve(struct collective *collective)
{
    struct call *call = &collective->call;
    struct buffer *send = &collective->send, *receive = &collective->receive;
    struct communicator *communicator =
        (struct communicator *)object_find_live(OBJECT_COMM, HANDLE_VALUE(collective->comm));
    const struct object *operation = object_find_live(OBJECT_OP, HANDLE_VALUE(collective->op));
    const struct datatype *type = type_model_if_ready(send->type_handle);
    if (UNLIKELY(!communicator || !operation || !type || communicator->is_inter ||
                 communicator->object.is_unfinished || send->count < 0 ||
                 receive->address == MPI_IN_PLACE || !reduction_is_surely_good(operation, type)))
        return false;
    call->communicator = communicator;
    collective->operation = operation;
    list_buffer(call, 0, send, type, ACCESS_READ);
    list_buffer(call, 1, receive, type, ACCESS_WRITE);
    call->buffer_count = 2;
    send->is_reduced = true;
    if (send->address == MPI_IN_PLACE) {
        collective->passed_in_place_send = send->is_in_place = true;
        send->address = receive->address;
    }
    return true;
}

/* Only buffers without gaps are accepted, so their starts and length tell whether they meet. */
static inline bool accepts_buffers(struct collective *collective)
{
    const struct buffer *send = &collective->send, *receive = &collective->receive;
    uintptr_t from = (uintptr_t)send->address, to = (uintptr_t)receive->address;
    uint64_t bytes = (uint64_t)send->count * (uint64_t)send->type->size;
    return (send->is_in_place || (from < to ? to - from : from - to) >= bytes) &&
           buffers_accept_one(&collective->call, receive) &&
           buffers_accept_one(&collective->call, send);
}

void plain_allreduce_begin(struct collective *collective)
{
    struct call *call = &collective->call;
    if (UNLIKELY(lifecycle.is_under_valgrind || options.needs_general_flows ||
                 !lifecycle_mpi_is_usable() || !resolve(collective))) {
        collective_begin(collective);
        return;
    }
    if (UNLIKELY(!call_begin(call)))
        return;
    if (level_is_full())
        matching_announce_allreduce(call);
    threads_enter_collective(call);
    if (UNLIKELY(!accepts_buffers(collective)))
        call_check_buffers(call, call);
    if (level_is_full())
        matching_before_collective(call, call_peers(call));
}

void plain_allreduce_end(struct collective *collective)
{
    struct call *call = &collective->call;
    if (UNLIKELY(!call->communicator || call->is_untimely || call->match || piggybacks_enabled ||
                 lifecycle.is_under_valgrind || options.needs_general_flows)) {
        collective_end(collective);
        return;
    }
    threads_leave_collective(call);
    call_end(call);
}
