#include "state/transport/group.h"

#include "state/lifecycle.h"
#include "state/transport/byte_buffer.h"
#include "state/transport/lock.h"

#include <stdlib.h>

struct member_search {
    const struct peer_group *group;
    int world_rank;
};

static struct peer_group *groups;

/* Appends the world ranks of an MPI group, as ints. False if one has none. */
static bool append_world_ranks(MPI_Group members, struct byte_buffer *world_ranks)
{
    MPI_Group world;
    int size;
    PMPI_Group_size(members, &size);
    int *ranks = peers_allocate((size_t)size * sizeof *ranks);
    int *translated = byte_buffer_extend(world_ranks, (size_t)size * sizeof *ranks);
    for (int i = 0; i < size; i++)
        ranks[i] = i;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    bool is_inside =
        PMPI_Group_translate_ranks(members, size, ranks, world, translated) == MPI_SUCCESS;
    PMPI_Group_free(&world);
    free(ranks);
    for (int i = 0; i < size && is_inside; i++)
        is_inside = translated[i] != MPI_UNDEFINED;
    return is_inside;
}

static struct peer_group *enter(struct peer_group *group, uint64_t id)
{
    group->id = id;
    group->references = 1;
    peers_lock();
    PEERS_HASH_INSIST(group, HASH_ADD(hh, groups, id, sizeof group->id, group));
    peers_unlock();
    return group;
}

static int compare_world_ranks(const void *first, const void *second, void *world_ranks)
{
    const int *ranks = world_ranks;
    return ranks[*(const int *)first] - ranks[*(const int *)second];
}

/* Takes the byte buffer's memory. */
static void set_world_ranks(struct peer_group *group, struct byte_buffer *world_ranks)
{
    int *ranks = (int *)world_ranks->bytes, member = 1;
    group->first_world_rank = ranks[0];
    group->stride = group->size > 1 ? ranks[1] - ranks[0] : 1;
    while (member < group->size && ranks[member] - ranks[member - 1] == group->stride)
        member++;
    if (member == group->size) {
        byte_buffer_free(world_ranks);
        return;
    }
    int *sorted = group->sorted_members = byte_buffer_extend(world_ranks, world_ranks->size);
    group->world_ranks = (int *)world_ranks->bytes;
    for (member = 0; member < group->size; member++)
        sorted[member] = member;
    qsort_r(sorted, (size_t)group->size, sizeof *sorted, compare_world_ranks, group->world_ranks);
}

/* `remote` is empty unless it is an intercommunicator's. The side with the lower leader is first.
 */
static struct peer_group *assemble(const struct byte_buffer *local,
                                   const struct byte_buffer *remote, int rank)
{
    struct peer_group *group = peers_allocate(sizeof *group);
    bool is_second = remote->size && *(int *)remote->bytes < *(int *)local->bytes;
    const struct byte_buffer *first = is_second ? remote : local;
    const struct byte_buffer *second = is_second ? local : remote;
    struct byte_buffer all = {0};
    memcpy(byte_buffer_extend(&all, first->size), first->bytes, first->size);
    byte_buffer_append(&all, second->bytes, second->size);

    group->size = (int)(all.size / sizeof(int));
    group->local_size = (int)(local->size / sizeof(int));
    group->remote_size = remote->size ? group->size - group->local_size : group->size;
    group->local_first = is_second ? group->remote_size : 0;
    group->remote_first = remote->size && !is_second ? group->local_size : 0;
    group->self = group->local_first + rank;
    group->handle = MPI_COMM_NULL;
    set_world_ranks(group, &all);
    return group;
}

static struct peer_group *create(MPI_Group members, MPI_Group remote_members, uint64_t id)
{
    struct byte_buffer local = {0}, remote = {0};
    struct peer_group *group = NULL;
    int rank = MPI_UNDEFINED;
    PMPI_Group_rank(members, &rank);
    if (rank != MPI_UNDEFINED && append_world_ranks(members, &local) &&
        (remote_members == MPI_GROUP_NULL || append_world_ranks(remote_members, &remote)))
        group = enter(assemble(&local, &remote, rank), id);
    byte_buffer_free(&local);
    byte_buffer_free(&remote);
    return group;
}

struct peer_group *peer_group_of_members(MPI_Group members, uint64_t id)
{
    return create(members, MPI_GROUP_NULL, id);
}

struct peer_group *peer_group_of_communicator(MPI_Comm handle, uint64_t id)
{
    MPI_Group members, remote_members = MPI_GROUP_NULL;
    int is_inter = 0;
    PMPI_Comm_test_inter(handle, &is_inter);
    PMPI_Comm_group(handle, &members);
    if (is_inter)
        PMPI_Comm_remote_group(handle, &remote_members);
    struct peer_group *group = create(members, remote_members, id);
    PMPI_Group_free(&members);
    if (is_inter)
        PMPI_Group_free(&remote_members);
    return group;
}

struct peer_group *peer_group_of_range(int first_world_rank, int size, uint64_t id)
{
    struct peer_group *group = peers_allocate(sizeof *group);
    *group = (struct peer_group){.size = size,
                                 .self = lifecycle.world_rank - first_world_rank,
                                 .local_size = size,
                                 .remote_size = size,
                                 .first_world_rank = first_world_rank,
                                 .stride = 1,
                                 .handle = MPI_COMM_NULL};
    return enter(group, id);
}

struct peer_group *peer_group_gather(MPI_Comm handle, uint64_t id)
{
    int rank, size;
    struct byte_buffer ranks = {0};
    PMPI_Comm_rank(handle, &rank);
    PMPI_Comm_size(handle, &size);
    PMPI_Allgather(&lifecycle.world_rank, 1, MPI_INT,
                   byte_buffer_extend(&ranks, (size_t)size * sizeof(int)), 1, MPI_INT, handle);
    struct peer_group *group = assemble(&ranks, &(struct byte_buffer){0}, rank);
    byte_buffer_free(&ranks);
    return enter(group, id);
}

struct peer_group *peer_group_copy(const struct peer_group *group, uint64_t id)
{
    struct peer_group *copy = peers_allocate(sizeof *copy);
    struct byte_buffer ranks = {0};
    if (group->world_ranks)
        byte_buffer_append(&ranks, group->world_ranks, 2 * (size_t)group->size * sizeof(int));
    *copy = (struct peer_group){.size = group->size,
                                .self = group->self,
                                .local_first = group->local_first,
                                .local_size = group->local_size,
                                .remote_first = group->remote_first,
                                .remote_size = group->remote_size,
                                .first_world_rank = group->first_world_rank,
                                .stride = group->stride,
                                .world_ranks = (int *)ranks.bytes,
                                .handle = MPI_COMM_NULL};
    if (copy->world_ranks)
        copy->sorted_members = copy->world_ranks + copy->size;
    return enter(copy, id);
}

void peer_group_rename(struct peer_group *group, uint64_t id)
{
    peers_lock();
    HASH_DEL(groups, group);
    group->id = id;
    PEERS_HASH_INSIST(group, HASH_ADD(hh, groups, id, sizeof group->id, group));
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
            bsearch(&(struct member_search){group, world_rank}, group->sorted_members,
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
    HASH_FIND(hh, groups, &id, sizeof id, group);
    peers_unlock();
    return group;
}

struct peer_group *peer_group_next(const struct peer_group *group)
{
    return group ? group->hh.next : groups;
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
        HASH_DEL(groups, group);
        free(group->world_ranks);
        free(group);
    }
    peers_unlock();
}
