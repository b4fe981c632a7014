/* Finds the group of each kind of collective call. */
#include "checks/matching/collectives/collective.h"
#include "checks/matching/collectives/leaders.h"
#include "checks/matching/collectives/naming.h"
#include "checks/matching/matching.h"
#include "state/transport/channel.h"

static bool is_collective(const struct call *call)
{
    return call->function->flags & FUNCTION_COLLECTIVE;
}

void matching_before_collective(struct collective *collective)
{
    collective_before(&collective->call, call_peers(&collective->call), false);
}

void matching_after_collective(struct collective *collective)
{
    collective_after(&collective->call);
}

void matching_before_local_access(struct local_access *access)
{
    if (is_collective(&access->call))
        collective_before(&access->call, access->file->peers, false);
}

void matching_after_local_access(struct local_access *access)
{
    if (is_collective(&access->call))
        collective_after(&access->call);
}

void matching_before_window_sync(struct window_sync *sync)
{
    if (sync->kind == SYNC_FENCE) {
        collective_before(&sync->call, sync->window->peers, false);
        collective_after(&sync->call);
    } else if (channel_is_open()) {
        call_stack(&sync->call);
        peers_lock();
        wait_serve_in_passing(false);
        peers_unlock();
    }
}

static struct peer_group *group_of(const struct general *general)
{
    if (general->call.communicator)
        return general->call.communicator->peers;
    if (general->window)
        return general->window->peers;
    return general->file ? general->file->peers : NULL;
}

/* Collective by the standard, but no library waits in them, and real programs count on that: a
 * garbage collector frees communicators in any order. */
static bool is_local_in_practice(const struct general *general)
{
    return call_is(&general->call, FN_Comm_free) || call_is(&general->call, FN_Comm_set_info);
}

void matching_before_general(struct general *general)
{
    struct call *call = &general->call;
    if (is_collective(call)) {
        bool is_local = is_local_in_practice(general);
        if (!(is_local && call->is_faulted))
            collective_before(call, group_of(general), is_local);
        if (channel_is_open() && call_is(&general->call, FN_Intercomm_create))
            leaders_meet(general);
    } else if (call->communicator && channel_is_open() &&
               call_is(&general->call, FN_Comm_create_group)) {
        naming_before_create_group(general);
    }
}

void matching_after_general(struct general *general)
{
    struct call *call = &general->call;
    if (!channel_is_open())
        return;
    if (general->created && call->result == MPI_SUCCESS)
        naming_after(general);
    if (general->freed && general->freed->kind == OBJECT_COMM && call->result == MPI_SUCCESS &&
        call_peers(call))
        call_peers(call)->handle = MPI_COMM_NULL;
    if (is_collective(call) && !is_local_in_practice(general))
        collective_after(call);
    else
        match_destroy(&call->match);
}

void matching_object_destroyed(struct object *object)
{
    if (object->kind == OBJECT_REQUEST) {
        match_destroy(&((struct request *)object)->match);
        return;
    }
    struct peer_group **slot = naming_slot(object);
    if (slot && *slot) {
        peer_group_release(*slot);
        *slot = NULL;
    } else if (object->kind == OBJECT_MESSAGE) {
        match_destroy(&((struct message *)object)->match);
    }
}
