/* Replays the backlogs of several ranks in this one's memory, with no message for each step. */
#pragma once

#include "checks/matching/deadlock/backlog.h"

struct participant {
    int rank;
    struct backlog *backlog; /* NULL until it has come */
    uint32_t passed;         /* of its steps */
    /* After a run: the one whose missing backlog holds it up, directly or through others; or NULL.
     */
    const struct participant *lacks;

    uint32_t *index, index_mask; /* a hash table of its postings, counted from 1 */
    struct participant *awaited;
    bool is_stuck;
};

/* Starts as {0}. */
struct joint_replay {
    struct participant participants[HISTORY_MAX_RANKS_TOGETHER];
    int count;
    bool is_full; /* a rank had to be left out */
    bool must_repeat;
};

/* NULL if the rank is not among them. */
struct participant *joint_replay_find(struct joint_replay *replay, int rank);
/* Adds it if it is new and there is room. */
void joint_replay_include(struct joint_replay *replay, int rank);
/* Copies the backlog, and includes the ranks that its steps wait for. */
void joint_replay_load(struct joint_replay *replay, struct participant *participant,
                       const void *bytes, size_t size);
/* Takes each as far as it can go. A cycle that would be a finding is left standing. */
void joint_replay_run(struct joint_replay *replay);
void joint_replay_clear(struct joint_replay *replay);

static inline uint64_t participant_position(const struct participant *participant)
{
    return participant->backlog->first + participant->passed;
}
