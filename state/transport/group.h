/* The processes behind a communicator, window or file, under an id that all of them share.
 *
 * An object's `peers` is NULL on every member alike if it cannot be checked across ranks: at level
 * local, with spawned or connected processes, or made before the ranks met or where we could not
 * see it. It is set by matching_after_general. */
#pragma once

#include "base/hash_mix.h"
#include "base/hashing.h"
#include "base/macros.h"
#include "state/mpi_api.h"

enum { GROUP_RECENT_COLLECTIVES = 16 };

/* Members are numbered as the ranks are. In an intercommunicator, one side follows the other. */
struct peer_group {
    int size, self;
    int local_first, local_size;   /* this side's members */
    int remote_first, remote_size; /* those that a rank argument names */
    int first_world_rank, stride;
    int *world_ranks; /* NULL if the two above describe them; else peer_group_sorted follows them */

    uint64_t id; /* a copy has its own value of this field and of those below */
    unsigned references;
    MPI_Comm handle;           /* of a live communicator, else MPI_COMM_NULL */
    char name[96];             /* for findings */
    uint64_t collective_count; /* entered so far */
    uint64_t synced_at; /* 1 + the position in the history after its latest blocking collective */
    uint64_t unlogged_sync_at; /* see peer_group_unlogged_sync_at */
    uint64_t latest_wildcard;  /* see state/races/wildcards.h */
    bool logs_collectives;
    uint64_t weight_sums[2];  /* see checks/collectives/blocks.h */
    bool has_lost_track;      /* of which receive took which message, so none is judged */
    bool has_refused_receive; /* so a message may stay unreceived, which is no second finding */
    unsigned deferred_count;  /* of receives that wait for an earlier one to be resolved */
    UT_hash_handle hh;
    struct recent_collective {
        const struct function *function;
        const struct stack *stack;
    } recent[GROUP_RECENT_COLLECTIVES]; /* by their numbers, in a ring */
};

extern struct peer_group *peer_groups; /* linked by hh.next; hold peers_lock */
/* All ranks, once they have met. MPI_COMM_WORLD has this group while it exists. */
extern struct peer_group *job_peers;

/* `synced_at` as of its latest blocking collective that has no step; see
 * state/races/collective_log.h. */
static inline uint64_t peer_group_unlogged_sync_at(const struct peer_group *group)
{
    return group->size == 1          ? 0
           : group->logs_collectives ? group->unlogged_sync_at
                                     : group->synced_at;
}

/* The latest of those among the freed groups of all ranks, and among the other freed groups. */
extern struct freed_groups {
    uint64_t whole_job_unlogged_sync_at, subset_unlogged_sync_at;
} freed_groups;

/* For the collective call that was counted last. */
static inline void peer_group_note_collective(struct peer_group *group,
                                              const struct function *function,
                                              const struct stack *stack)
{
    group->recent[group->collective_count % GROUP_RECENT_COLLECTIVES] =
        (struct recent_collective){function, stack};
}

/* The members in the order of their world ranks. Only if `world_ranks` is set. */
static inline const int *peer_group_sorted(const struct peer_group *group)
{
    return group->world_ranks + group->size;
}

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
/* Likewise; also NULL if this process is not in `members`. The other may be MPI_GROUP_NULL. */
struct peer_group *peer_group_of_members(MPI_Group members, MPI_Group remote_members, uint64_t id);
/* A run of world ranks that includes this one. */
struct peer_group *peer_group_of_range(int first_world_rank, int size, uint64_t id);
/* Collective over an intracommunicator whose processes are all in MPI_COMM_WORLD. */
struct peer_group *peer_group_gather(MPI_Comm handle, uint64_t id);
struct peer_group *peer_group_copy(const struct peer_group *group, uint64_t id);
struct peer_group *peer_group_find(uint64_t id);
void peer_group_rename(struct peer_group *group, uint64_t id);
void peer_group_retain(struct peer_group *group);
void peer_group_release(struct peer_group *group);

/* The same two, for a caller that holds peers_lock. */
static inline void peer_group_retain_locked(struct peer_group *group)
{
    group->references++;
}

static inline void peer_group_release_locked(struct peer_group *group)
{
    if (LIKELY(group->references > 1))
        group->references--;
    else
        peer_group_release(group);
}

/* Decides which of two ranks does a task that both have begun. The order is scrambled, so that a
 * ring of neighbours settles this in few steps, and the task does not always fall to rank 0. */
static inline bool peers_precedes(int first, int second)
{
    return hash_pair(3, (uint64_t)first) < hash_pair(3, (uint64_t)second);
}
