/* The processes behind a communicator, window or file, under a name that all of them share.
 *
 * An object's `peers` is NULL on every member alike if it cannot be checked across ranks: at level
 * local, with spawned or connected processes, from a session, or made where we could not see it.
 * It is set by matching_after_general. */
#pragma once

#include "base/hash_mix.h"
#include "base/hashing.h"
#include "state/mpi_api.h"

struct posted_receive;

/* Members are numbered as the ranks are. In an intercommunicator, one side follows the other. */
struct peer_group {
    uint64_t id;
    int size, self;
    int local_first, local_size;   /* this side's members */
    int remote_first, remote_size; /* those that a rank argument names */
    int first_world_rank, stride;
    int *world_ranks;    /* NULL if the two above describe them */
    int *sorted_members; /* by world rank; in the same block */
    unsigned references;

    MPI_Comm handle;           /* of a live communicator, else MPI_COMM_NULL */
    char name[64];             /* for findings */
    uint64_t collective_count; /* entered so far */
    uint64_t weight_sums[2];   /* see checks/matching/collectives/flows.h */
    bool has_lost_count;       /* of its messages, which are no longer judged */
    bool has_refused_receive;  /* whose message may stay behind, and is no second finding */
    struct posted_receive *posted;
    unsigned deferred_count; /* of those, the ones that wait for an earlier one to be resolved */
    UT_hash_handle hh;
};

static inline int peer_group_world_rank(const struct peer_group *group, int member)
{
    return group->world_ranks ? group->world_ranks[member]
                              : group->first_world_rank + member * group->stride;
}

/* The world rank of the process that a call's rank argument names. */
static inline int peer_group_target(const struct peer_group *group, int rank)
{
    return peer_group_world_rank(group, group->remote_first + rank);
}

/* -1 if that process is not a member. */
int peer_group_member(const struct peer_group *group, int world_rank);

/* NULL if a process of the communicator is outside MPI_COMM_WORLD. */
struct peer_group *peer_group_of_communicator(MPI_Comm handle, uint64_t id);
/* Likewise; also NULL if this process is not in it. */
struct peer_group *peer_group_of_members(MPI_Group members, uint64_t id);
/* A run of world ranks that includes this one. */
struct peer_group *peer_group_of_range(int first_world_rank, int size, uint64_t id);
/* Collective over an intracommunicator whose processes are all in MPI_COMM_WORLD. */
struct peer_group *peer_group_gather(MPI_Comm handle, uint64_t id);
struct peer_group *peer_group_copy(const struct peer_group *group, uint64_t id);
struct peer_group *peer_group_find(uint64_t id);
struct peer_group *peer_group_next(const struct peer_group *group); /* NULL gives the first */
void peer_group_rename(struct peer_group *group, uint64_t id);
void peer_group_retain(struct peer_group *group);
void peer_group_release(struct peer_group *group);

/* Mixes two numbers into a name for something that several ranks speak of. */
/* A scrambled order of ranks, so that neighbours' races for a task are short, and no rank is always
 * the one to do it. */
static inline bool peers_precedes(int first, int second)
{
    return hash_pair(3, (uint64_t)first) < hash_pair(3, (uint64_t)second);
}
