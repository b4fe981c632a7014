/* The flow of collective.c, cut down to an MPI_Allreduce whose arguments are
 * surely good. Solvers make several in each iteration, of a few bytes each. */
#include "checks/reductions/reductions.h"
#include "interpose/flows/buffers.h"
#include "interpose/flows/call.h"
#include "interpose/flows/flows.h"
#include "interpose/flows/plan.h"
#include "interpose/messages/collective.h"
#include "interpose/messages/matching.h"
#include "state/objects/type.h"
#include "state/transport/piggyback.h"

static plan_table send_plans, receive_plans;

static inline void list_buffer(struct call *call, int index, struct buffer *buffer,
                               const struct datatype *type, enum access access)
{
    buffer->type = type;
    buffer->access = access;
    buffer->block_count = 1;
    buffer->is_plain = true;
    call->buffers[index] = buffer;
}

static ALWAYS_INLINE void find_send_buffer(struct collective *collective)
{
    struct buffer *send = &collective->send;
    if (send->address == MPI_IN_PLACE) {
        collective->passed_in_place_send = send->is_in_place = true;
        send->address = collective->receive.address;
    }
}

static ALWAYS_INLINE void describe(struct collective *collective, struct communicator *communicator,
                                   const struct object *operation, const struct datatype *type)
{
    struct call *call = &collective->call;
    collective->is_plain = true;
    call->communicator = communicator;
    collective->operation = operation;
    list_buffer(call, 0, &collective->send, type, ACCESS_READ);
    list_buffer(call, 1, &collective->receive, type, ACCESS_WRITE);
    call->buffer_count = 2;
    collective->send.is_reduced = true;
    find_send_buffer(collective);
}

/* Only buffers without gaps are accepted, so their starts and length tell whether they meet. */
static ALWAYS_INLINE bool has_no_alias(const struct collective *collective)
{
    const struct buffer *send = &collective->send, *receive = &collective->receive;
    uintptr_t from = (uintptr_t)send->address, to = (uintptr_t)receive->address;
    return send->is_in_place || (from < to ? to - from : from - to) >=
                                    (uint64_t)send->count * (uint64_t)send->type->size;
}

ALWAYS_INLINE bool plain_allreduce_is_planned(struct collective *draft)
{
    struct call *call = &draft->call;
    struct plan *plan = plan_find(receive_plans, call, &draft->receive);
    if (UNLIKELY(!plan || plan->comm != draft->comm ||
                 plan->operation->value != HANDLE_VALUE(draft->op)))
        return false;
    call->communicator = plan->communicator;
    draft->operation = plan->operation;
    find_send_buffer(draft);
    struct plan *send_plan = plan_find(send_plans, call, &draft->send);
    return LIKELY(send_plan && plan_accepts(plan, call, &draft->receive, ACCESS_WRITE) &&
                  plan_accepts(send_plan, call, &draft->send, ACCESS_READ) && has_no_alias(draft));
}

ALWAYS_INLINE void plain_allreduce_begin_planned(struct collective *collective,
                                                 const struct collective *draft)
{
    struct call *call = &collective->call;
    describe(collective, draft->call.communicator, draft->operation, draft->send.type);
    call_enter(call, &draft->call, CALL_COLLECTIVE);
    recorder_count_collective(draft->call.communicator);
    if (level_is_full()) {
        matching_announce_allreduce(call);
        matching_before_collective(call, draft->call.communicator->peers);
    }
}

static void make_plans(struct collective *collective, uint64_t handles_ended)
{
    struct call *call = &collective->call;
    struct plan *plan = plan_make(receive_plans, call, &collective->receive, handles_ended);
    if (plan)
        plan->operation = collective->operation;
    plan_make(send_plans, call, &collective->send, handles_ended);
}

NOINLINE void plain_allreduce_begin(struct collective *collective)
{
    struct call *call = &collective->call;
    uint64_t handles_ended = PEEK(registry_handles_ended);
    struct communicator *communicator =
        (struct communicator *)object_find_live(OBJECT_COMM, HANDLE_VALUE(collective->comm));
    const struct object *operation = object_find_live(OBJECT_OP, HANDLE_VALUE(collective->op));
    const struct datatype *type = type_model_if_ready(collective->send.type_handle);
    if (UNLIKELY(lifecycle.is_under_valgrind || options.needs_general_flows ||
                 !lifecycle_mpi_is_usable() || !communicator || !operation || !type ||
                 communicator->is_inter || communicator->object.is_unfinished ||
                 collective->send.count < 0 || collective->receive.address == MPI_IN_PLACE ||
                 !reduction_is_surely_good(operation, type))) {
        collective_begin(collective);
        return;
    }
    describe(collective, communicator, operation, type);
    if (UNLIKELY(!call_begin_as(call, CALL_COLLECTIVE)))
        return;
    if (level_is_full())
        matching_announce_allreduce(call);
    recorder_count_collective(communicator);
    if (UNLIKELY(!has_no_alias(collective) || !buffers_accept_one(call, &collective->receive) ||
                 !buffers_accept_one(call, &collective->send)))
        call_check_buffers(call, call);
    else if (operation->name)
        make_plans(collective, handles_ended);
    if (level_is_full())
        matching_before_collective(call, communicator->peers);
}

ALWAYS_INLINE void plain_allreduce_end(struct collective *collective)
{
    struct call *call = &collective->call;
    if (UNLIKELY(!collective->is_plain || call->match || piggybacks_enabled)) {
        collective_end(collective);
        return;
    }
    call_end(call);
}
