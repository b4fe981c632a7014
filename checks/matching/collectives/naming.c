#include "checks/matching/collectives/naming.h"

#include "checks/matching/match.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/transport/exchange.h"

#include <stdio.h>

/* Open MPI searches all of MPI_COMM_WORLD for each rank that it translates. */
enum { MAX_TRANSLATED_RANKS = 32 };

struct peer_group **naming_slot(struct object *object)
{
    switch (object->kind) {
    case OBJECT_COMM:
        return &((struct communicator *)object)->peers;
    case OBJECT_WIN:
        return &((struct window *)object)->peers;
    case OBJECT_FILE:
        return &((struct file *)object)->peers;
    default:
        return NULL;
    }
}

static struct peer_group *name_predefined(MPI_Comm handle, const char *name,
                                          struct peer_group *group)
{
    struct object *object = object_find(OBJECT_COMM, HANDLE_VALUE(handle));
    group->handle = handle;
    (void)snprintf(group->name, sizeof group->name, "%s", name);
    if (object)
        *naming_slot(object) = group;
    return group;
}

struct peer_group *naming_start(void)
{
    int rank = lifecycle.world_rank;
    name_predefined(MPI_COMM_SELF, "MPI_COMM_SELF",
                    peer_group_of_range(rank, 1, hash_pair(1, (uint64_t)rank)));
    return name_predefined(MPI_COMM_WORLD, "MPI_COMM_WORLD",
                           peer_group_of_range(0, lifecycle.world_size, hash_pair(0, 0)));
}

/* No other rank, and no other call, offers the same number. */
static uint64_t fresh_offer(void)
{
    static atomic_uint count;
    return hash_pair(hash_pair(2, (uint64_t)lifecycle.world_rank), ++count);
}

static void merge_offers(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    *(uint64_t *)into->bytes ^= *(const uint64_t *)bytes;
}

void naming_before_create_group(struct general *general)
{
    struct call *call = &general->call;
    const struct peer_group *parent = call_peers(call);
    if (!parent || call->is_unsound || call->communicator->is_inter)
        return;
    uint64_t offer = fresh_offer();
    MPI_Group members = general_group(general, ARG_group);
    struct peer_group *group = peer_group_of_members(members, offer);
    if (!group)
        return;

    /* Calls with one group and tag come in the same order on all members. */
    uint64_t key = hash_pair(parent->id, ~(uint64_t)general_integer(general, ARG_tag));
    for (int member = 0; member < group->size; member++)
        key = hash_pair(key, (uint64_t)peer_group_world_rank(group, member));
    struct byte_buffer value = {0};
    byte_buffer_append(&value, &offer, sizeof offer);
    exchange_run(call, group, key, &value, merge_offers);
    peers_lock();
    call->match = match_create();
    call->match->key = *(const uint64_t *)value.bytes;
    peers_unlock();
    byte_buffer_free(&value);
    peer_group_release(group);
}

/* The two sides have no parent in common, so they agree over the new communicator, which the
 * program has yet to see. */
static struct peer_group *name_intercommunicator(MPI_Comm handle)
{
    uint64_t offer = fresh_offer(), theirs, ours;
    struct peer_group *group = peer_group_of_communicator(handle, offer);
    if (!group)
        return NULL;
    PMPI_Allreduce(&offer, &theirs, 1, MPI_UINT64_T, MPI_BXOR, handle);
    offer = group->self == group->local_first ? theirs : 0;
    PMPI_Allreduce(&offer, &ours, 1, MPI_UINT64_T, MPI_BXOR, handle);
    peer_group_rename(group, ours ^ theirs);
    return group;
}

static bool is_duplication(const struct general *general)
{
    return !call_is_blocking(&general->call) || call_is(&general->call, FN_Comm_dup) ||
           call_is(&general->call, FN_Comm_dup_with_info);
}

/* In MPICH 5.0, a grid that leaves out some ranks has its parent's whole group. */
static bool has_wrong_group(const struct communicator *communicator, MPI_Comm handle)
{
    MPI_Group members;
    int size;
    PMPI_Comm_group(handle, &members);
    PMPI_Group_size(members, &size);
    PMPI_Group_free(&members);
    return size != communicator->size;
}

static struct peer_group *make_group(const struct general *general)
{
    const struct call *call = &general->call;
    bool is_communicator = general->created->kind == OBJECT_COMM;
    MPI_Comm handle = is_communicator ? (MPI_Comm)general->created->value : MPI_COMM_NULL;
    if (call_is(&general->call, FN_Intercomm_create))
        return name_intercommunicator(handle);
    if (!call->match || general_has(general, ARG_root))
        return NULL; /* spawned or connected, if it has a root */

    uint64_t id = hash_pair(call->match->key, 2);
    if (!is_communicator || is_duplication(general))
        return peer_group_copy(call_peers(call), id);
    const struct communicator *made = (const struct communicator *)general->created;
    bool is_gathered =
        !made->is_inter && (made->size > MAX_TRANSLATED_RANKS || has_wrong_group(made, handle));
    struct peer_group *group =
        is_gathered ? peer_group_gather(handle, id) : peer_group_of_communicator(handle, id);
    if (group)
        peer_group_rename(group, hash_pair(id, (uint64_t)peer_group_world_rank(group, 0)));
    return group;
}

void naming_after(struct general *general)
{
    struct object *object = general->created;
    struct peer_group **slot = object ? naming_slot(object) : NULL;
    if (!slot || *slot)
        return;
    struct peer_group *group = *slot = make_group(general);
    if (!group) {
        rank_note_limit(RULES_ACROSS_RANKS, "matching across ranks on some communicators",
                        "they come from a session, or reach spawned or connected processes");
        return;
    }
    const char *noun = object->kind == OBJECT_COMM  ? "communicator"
                       : object->kind == OBJECT_WIN ? "window"
                                                    : "file";
    if (object->kind == OBJECT_COMM)
        group->handle = (MPI_Comm)object->value;
    (void)snprintf(group->name, sizeof group->name, "%s #%04x (from %s)", noun,
                   (unsigned)(group->id & 0xffff), general->call.function->name);
}
