/* Simulates the steps of several ranks in this one's memory, with no message for each step. */
#pragma once

#include "checks/deadlock/zero_buffer/simulation.h"

enum { SNAPSHOT_MAX_STEPS = 8192 };

struct snapshot_step {
    uint64_t awaited; /* a send's message, or else the peer's position */
    int32_t peer;
    uint16_t kind;         /* enum step_kind */
    uint16_t is_uncertain; /* a cycle through it proves nothing */
};

/* Where the receive for a message is posted. Each sender also has an entry for message 0, whose
 * `position` is a message's number: all below it that are not listed have had their receives. */
struct snapshot_posting {
    uint64_t message, position;
    int64_t sender;
};

/* The steps that a rank has yet to simulate, as it sends them. The postings follow the steps. */
struct snapshot {
    uint64_t first; /* a position */
    uint32_t step_count, posting_count;
    struct snapshot_step steps[];
};

/* This rank's. The caller frees it. */
struct byte_buffer snapshot_write(void);

struct participant {
    int rank;
    struct snapshot *snapshot; /* NULL until it has come */
    uint32_t passed;           /* of its steps */
    /* After a run: the rank whose snapshot it needs to go on, directly or through others; or NULL.
     */
    const struct participant *missing;

    const struct snapshot_posting *postings;
    uint32_t *index, index_mask; /* a hash table of its postings, as their index plus 1 */
    struct participant *awaited;
    bool is_stuck;
};

/* Starts as {0}. */
struct joint {
    struct participant participants[HISTORY_MAX_JOINT_RANKS];
    int count;
    bool is_full; /* a rank had to be left out */
    bool must_repeat;
};

/* NULL if the rank is not among them. */
struct participant *joint_find(struct joint *joint, int rank);
/* Adds it if it is new and there is room. */
void joint_include(struct joint *joint, int rank);
/* Copies the snapshot, and includes the ranks that its steps wait for. */
void joint_load(struct joint *joint, struct participant *participant, const void *bytes,
                size_t size);
/* Takes each rank as far as it can go. It stops at a cycle that would be a finding. */
void joint_run(struct joint *joint);
void joint_clear(struct joint *joint);

static inline uint64_t participant_position(const struct participant *participant)
{
    return participant->snapshot->first + participant->passed;
}
