#include "state/order/calls.h"

#include "state/lifecycle.h"
#include "state/transport/lock.h"

struct peer_group *call_group(const struct call *call)
{
    const struct window *window = NULL;
    if (call->function->descriptor == DESCRIPTOR_WINDOW_SYNC)
        window = ((const struct window_sync *)call)->window;
    else if (call->function->descriptor == DESCRIPTOR_GENERAL)
        window = ((const struct general *)call)->window;
    if (window)
        return window->peers;
    return call->communicator ? call->communicator->peers : NULL;
}

int call_world_rank(const struct call *call, int peer)
{
    const struct peer_group *group = call_group(call);
    return group && peer >= 0 && peer < group->remote_size ? peer_group_target(group, peer) : -1;
}

/* NULL unless it is a collective on an intracommunicator. */
static const struct collective *as_intra_collective(const struct call *call)
{
    return call->communicator && !call->communicator->is_inter ? call_as_collective(call) : NULL;
}

bool call_is_barrier(const struct call *call)
{
    const struct collective *collective = as_intra_collective(call);
    if (!collective || !call_is_blocking(call))
        return call_is(call, FN_Win_fence);
    return collective->kind == COLLECTIVE_BARRIER || collective->kind == COLLECTIVE_ALLREDUCE ||
           collective->kind == COLLECTIVE_ALLGATHER || collective->kind == COLLECTIVE_ALLTOALL;
}

/* Whether data flows only towards this rank (true), or only away from it (false). */
static bool flows_only(const struct call *call, bool inwards)
{
    const struct collective *collective = as_intra_collective(call);
    if (!collective || !collective->has_root)
        return false;
    bool spreads = collective->kind == COLLECTIVE_BCAST || collective->kind == COLLECTIVE_SCATTER;
    return inwards == (spreads != (collective->root == call->communicator->rank));
}

/* MPI_File_sync is collective, but ROMIO's waits for no other rank. */
bool call_gives_order(const struct call *call)
{
    return !flows_only(call, true) && !call_is(call, FN_File_sync);
}

bool call_takes_order(const struct call *call)
{
    return !flows_only(call, false) && !call_is(call, FN_File_sync);
}

void order_write_call(struct byte_buffer *into, const struct call *call, bool has_everyone)
{
    const struct actor *actor = &order_process;
    bool is_shared = peers_have_seen_threads();
    if (call_is_message(call))
        order_write_news(into, actor,
                         call_world_rank(call, ((const struct transfer *)call)->destination));
    else if (has_everyone && !is_shared)
        order_write_blocked_with_all(into, actor, lifecycle.world_size);
    else if (call_gives_order(call))
        (call_is_blocking(call) && !is_shared ? order_write_blocked : order_write)(into, actor);
}
