#include "interpose/record/objects.h"

#include "base/hashing.h"
#include "base/lock.h"
#include "report/record/entry.h"
#include "state/lifecycle.h"
#include "state/transport/channel.h"

enum { ID_BITS = 34 }; /* five bytes in the record */

/* For objects that the ranks of no one parent make together. */
struct orphans {
    uint64_t members, count;
    UT_hash_handle hh;
};

static struct orphans *orphans;
static struct lock lock;

static _Atomic(struct recorded_object *) *slot_of(struct object *object)
{
    switch (object ? object->kind : OBJECT_NONE) {
    case OBJECT_COMM:
        return &((struct communicator *)object)->recorded;
    case OBJECT_WIN:
        return &((struct window *)object)->recorded;
    case OBJECT_FILE:
        return &((struct file *)object)->recorded;
    default:
        return NULL;
    }
}

/* Frees `group`, and returns a hash of its members. */
static uint64_t list_members(MPI_Group group, rank_list *ranks)
{
    MPI_Group world;
    bool has_world = lifecycle_world_is_usable();
    if (has_world || channel_is_open()) {
        PMPI_Comm_group(has_world ? MPI_COMM_WORLD : channel_communicator, &world);
        ranks_translate(group, world, ranks);
        PMPI_Group_free(&world);
    }
    PMPI_Group_free(&group);
    uint64_t hash = 0;
    VECTOR_EACH (rank, ranks)
        hash = hash_pair(hash, *rank == MPI_UNDEFINED ? -1 : *rank);
    return hash;
}

/* Returns a hash of the members, on which both sides of an intercommunicator agree. */
static uint64_t describe(struct recorded_object *object, const struct communicator *communicator)
{
    MPI_Group group;
    PMPI_Comm_group(communicator->handle, &group);
    uint64_t members = list_members(group, &object->peers);
    object->size = communicator->size;
    if (communicator->is_inter) {
        PMPI_Comm_remote_group(communicator->handle, &group);
        members += list_members(group, &object->peers);
        object->size += communicator->peer_count;
    }
    return members;
}

static uint64_t count_orphan(uint64_t members)
{
    struct orphans *alike;
    lock_acquire(&lock);
    HASH_FIND_OR_ADD(orphans, members, members, alike);
    uint64_t count = alike ? ++alike->count : 0;
    lock_release(&lock);
    return count;
}

static uint64_t make_id(uint64_t members, uint64_t descent)
{
    return hash_pair(members, descent) >> (64 - ID_BITS);
}

static void discard(struct recorded_object *object)
{
    if (object)
        VECTOR_FREE(&object->peers);
    free(object);
}

struct recorded_object *recorded_object_of(struct object *object)
{
    static struct recorded_object unknown = {.id = 1, .size = 1};
    _Atomic(struct recorded_object *) *slot = slot_of(object);
    struct recorded_object *known = slot ? *slot : NULL, *made;
    if (LIKELY(known) || !slot || !(made = calloc(1, sizeof *made)))
        return known ?: &unknown;
    made->id = made->size = 1;
    const struct communicator *communicator = (struct communicator *)object;
    if (object->kind == OBJECT_COMM && communicator->handle == MPI_COMM_WORLD)
        *made = (struct recorded_object){.size = communicator->size};
    else if (object->kind == OBJECT_COMM && object->copies)
        made->id = make_id(describe(made, communicator), 0);
    if (atomic_compare_exchange_strong(slot, &known, made))
        return made;
    discard(made);
    return known;
}

void recorded_object_create(struct general *general)
{
    struct call *call = &general->call;
    struct object *created = general->created;
    _Atomic(struct recorded_object *) *slot = slot_of(created);
    /* A rank that gets MPI_COMM_NULL must count the call too. */
    bool has_parent =
        call->communicator && call->function->flags & FUNCTION_COLLECTIVE && !general->freed;
    struct recorded_object *made,
        *parent = recorded_object_of(has_parent ? &call->communicator->object : NULL);
    uint64_t descent = has_parent ? hash_pair(parent->id, ++parent->children) : 0, members = 0;
    if (!slot || *slot || created->origin != ORIGIN_PROGRAM || !(made = calloc(1, sizeof *made)))
        return;
    if (created->kind == OBJECT_COMM && !call->request_handle) {
        const struct communicator *communicator = (struct communicator *)created;
        members = describe(made, communicator);
        if (!has_parent || (communicator->is_inter && !call->communicator->is_inter))
            descent = count_orphan(members);
    } else {
        made->size = parent->size;
        VECTOR_EACH (rank, &parent->peers)
            (void)VECTOR_PUSH(&made->peers, *rank);
    }
    made->id = make_id(members, descent);
    *slot = made;
}

void recorded_object_destroy(struct object *object)
{
    _Atomic(struct recorded_object *) *slot = slot_of(object);
    if (slot)
        discard(atomic_exchange(slot, NULL));
}

int64_t recorded_peer(const struct recorded_object *object, int rank)
{
    if (rank < 0)
        return rank == MPI_ANY_SOURCE ? RECORDED_ANY : RECORDED_NOBODY;
    if ((size_t)rank >= object->peers.count)
        return rank;
    int world_rank = object->peers.items[rank];
    return world_rank == MPI_UNDEFINED ? (int64_t)lifecycle.world_size + rank : world_rank;
}
