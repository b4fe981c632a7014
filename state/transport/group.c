#include "state/transport/group.h"

#include "state/lifecycle.h"
#include "state/transport/byte_buffer.h"
#include "state/transport/lock.h"
#include "state/transport/ranks.h"

struct member_search {
    const struct peer_group *group;
    int world_rank;
};

struct peer_group *peer_groups, *job_peers;
struct freed_groups freed_groups;

/* Takes only the description of the members from `model`. */
static struct peer_group *create(const struct peer_group *model, uint64_t id)
{
    struct peer_group *group = peers_allocate(sizeof *group);
    memcpy(group, model, offsetof(struct peer_group, id));
    group->id = id;
    group->references = 1;
    group->handle = MPI_COMM_NULL;
    peers_lock();
    PEERS_HASH_INSIST(group, HASH_ADD(hh, peer_groups, id, sizeof group->id, group));
    peers_unlock();
    return group;
}

static int compare_world_ranks(const void *first, const void *second, void *world_ranks)
{
    const int *ranks = world_ranks;
    return ranks[*(const int *)first] - ranks[*(const int *)second];
}

/* Takes over the list's memory. `local_size` is less than its length for an intercommunicator. */
static struct peer_group *create_from_list(rank_list *world_ranks, int local_first, int local_size,
                                           int rank, uint64_t id)
{
    int size = (int)world_ranks->count, *ranks = world_ranks->items, evenly_spaced = 1;
    bool is_inter = local_size < size;
    struct peer_group members = {.size = size,
                                 .self = local_first + rank,
                                 .local_first = local_first,
                                 .local_size = local_size,
                                 .remote_first = is_inter && local_first == 0 ? local_size : 0,
                                 .remote_size = is_inter ? size - local_size : size,
                                 .first_world_rank = ranks[0],
                                 .stride = size > 1 ? ranks[1] - ranks[0] : 1};
    while (evenly_spaced < size &&
           ranks[evenly_spaced] - ranks[evenly_spaced - 1] == members.stride)
        evenly_spaced++;
    if (evenly_spaced == size) {
        free(ranks);
        return create(&members, id);
    }
    PEERS_INSIST(VECTOR_RESERVE(world_ranks, 2 * (size_t)size));
    members.world_ranks = world_ranks->items;
    int *sorted = members.world_ranks + size;
    for (int member = 0; member < size; member++)
        sorted[member] = member;
    qsort_r(sorted, (size_t)size, sizeof *sorted, compare_world_ranks, members.world_ranks);
    return create(&members, id);
}

static bool list_world_ranks(MPI_Group members, rank_list *ranks)
{
    ranks_in_world(members, ranks);
    return ranks->count > 0 && ranks_first_undefined(ranks) < 0;
}

struct peer_group *peer_group_of_members(MPI_Group members, MPI_Group remote_members, uint64_t id)
{
    rank_list sides[2] = {0}, *local = &sides[0], *remote = &sides[1];
    int rank = MPI_UNDEFINED;
    PMPI_Group_rank(members, &rank);
    if (rank == MPI_UNDEFINED || !list_world_ranks(members, local) ||
        (remote_members != MPI_GROUP_NULL && !list_world_ranks(remote_members, remote))) {
        VECTOR_FREE(local);
        VECTOR_FREE(remote);
        return NULL;
    }
    /* Both sides must number the members alike, so the one with the lower rank 0 comes first. */
    bool is_second = remote->count && remote->items[0] < local->items[0];
    int local_first = is_second ? (int)remote->count : 0, local_size = (int)local->count;
    VECTOR_EACH (world_rank, &sides[!is_second])
        PEERS_PUSH(&sides[is_second], *world_rank);
    VECTOR_FREE(&sides[!is_second]);
    return create_from_list(&sides[is_second], local_first, local_size, rank, id);
}

struct peer_group *peer_group_of_communicator(MPI_Comm handle, uint64_t id)
{
    MPI_Group members, remote_members = MPI_GROUP_NULL;
    int is_inter = 0;
    PMPI_Comm_test_inter(handle, &is_inter);
    PMPI_Comm_group(handle, &members);
    if (is_inter)
        PMPI_Comm_remote_group(handle, &remote_members);
    struct peer_group *group = peer_group_of_members(members, remote_members, id);
    PMPI_Group_free(&members);
    if (is_inter)
        PMPI_Group_free(&remote_members);
    return group;
}

struct peer_group *peer_group_of_range(int first_world_rank, int size, uint64_t id)
{
    return create(&(struct peer_group){.size = size,
                                       .self = lifecycle.world_rank - first_world_rank,
                                       .local_size = size,
                                       .remote_size = size,
                                       .first_world_rank = first_world_rank,
                                       .stride = 1},
                  id);
}

struct peer_group *peer_group_gather(MPI_Comm handle, uint64_t id)
{
    int rank, size;
    PMPI_Comm_rank(handle, &rank);
    PMPI_Comm_size(handle, &size);
    rank_list ranks = {peers_allocate((size_t)size * sizeof(int)), size, size};
    PMPI_Allgather(&lifecycle.world_rank, 1, MPI_INT, ranks.items, 1, MPI_INT, handle);
    return create_from_list(&ranks, 0, size, rank, id);
}

struct peer_group *peer_group_copy(const struct peer_group *group, uint64_t id)
{
    struct peer_group members = {0};
    memcpy(&members, group, offsetof(struct peer_group, id));
    size_t bytes = 2 * (size_t)members.size * sizeof(int);
    if (members.world_ranks)
        members.world_ranks = memcpy(peers_allocate(bytes), members.world_ranks, bytes);
    return create(&members, id);
}

void peer_group_rename(struct peer_group *group, uint64_t id)
{
    peers_lock();
    HASH_DEL(peer_groups, group);
    group->id = id;
    PEERS_HASH_INSIST(group, HASH_ADD(hh, peer_groups, id, sizeof group->id, group));
    peers_unlock();
}

static int compare_with_member(const void *search, const void *member)
{
    const struct member_search *wanted = search;
    return wanted->world_rank - wanted->group->world_ranks[*(const int *)member];
}

int peer_group_member(const struct peer_group *group, int world_rank)
{
    if (group->world_ranks) {
        const int *found =
            bsearch(&(struct member_search){group, world_rank}, peer_group_sorted(group),
                    (size_t)group->size, sizeof *found, compare_with_member);
        return found ? *found : -1;
    }
    int offset = world_rank - group->first_world_rank;
    int member = offset / group->stride;
    return offset % group->stride == 0 && member >= 0 && member < group->size ? member : -1;
}

struct peer_group *peer_group_find(uint64_t id)
{
    struct peer_group *group;
    peers_lock();
    HASH_FIND(hh, peer_groups, &id, sizeof id, group);
    peers_unlock();
    return group;
}

void peer_group_retain(struct peer_group *group)
{
    peers_lock();
    group->references++;
    peers_unlock();
}

void peer_group_release(struct peer_group *group)
{
    peers_lock();
    if (--group->references == 0) {
        uint64_t *latest = group->size == lifecycle.world_size
                               ? &freed_groups.whole_job_unlogged_sync_at
                               : &freed_groups.subset_unlogged_sync_at;
        if (*latest < peer_group_unlogged_sync_at(group))
            *latest = peer_group_unlogged_sync_at(group);
        HASH_DEL(peer_groups, group);
        free(group->world_ranks);
        free(group);
    }
    peers_unlock();
}
