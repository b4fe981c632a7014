/* The recent points at which this rank would have had to wait for another, had no send been
 * buffered. checks/deadlock/zero_buffer/ goes through these steps again under that stricter rule.
 * A position is the number of steps before some moment. Hold peers_lock. */
#pragma once

#include "state/call.h"

/* Up to this many ranks, one of them can simulate the steps of all. */
enum { HISTORY_MAX_JOINT_RANKS = 64 };

enum step_kind {
    STEP_NOTHING,
    STEP_SEND,             /* until the peer has posted a receive for `message` */
    STEP_SYNCHRONOUS_SEND, /* the same, but the real run had to wait too */
    STEP_UNPAIRED_RECEIVE, /* becomes a STEP_RECEIVE once the sender's record is there */
    STEP_RECEIVE,          /* of `message`: until the peer has reached `peer_position` */
    STEP_COLLECTIVE,       /* until the peer has reached `peer_position` */
};

static inline bool step_is_send(enum step_kind kind)
{
    return kind == STEP_SEND || kind == STEP_SYNCHRONOUS_SEND;
}

struct step {
    const struct function *function;
    const struct stack *stack;
    uint64_t message, peer_position;
    uint64_t posted_at; /* the position at which a receive was posted */
    int peer, tag;
    uint8_t kind;
    bool depends_on_timing; /* with other timing, the program might have gone on differently */
    bool is_wildcard;       /* a receive that might have taken another message */
    bool is_new_site;       /* the first from its call stack */
};

struct history {
    uint64_t simulated, recorded; /* positions */
    uint64_t uncertain_until; /* before it, the simulation may be in a state that no run reaches */
    uint64_t last_new_site;   /* the position after such a step */
    uint64_t capacity;        /* a power of 2, which grows with the lag */
    struct step *steps;
};

extern struct history history;

/* The end of this rank's history, as told to another rank. */
struct history_mark {
    uint64_t position : 63;
    uint64_t is_simulated : 1;
};

static inline struct history_mark history_mark(void)
{
    return (struct history_mark){history.recorded, history.recorded == history.simulated};
}

static inline struct step *history_step(uint64_t position)
{
    return &history.steps[position & (history.capacity - 1)];
}

/* How many steps the simulation is behind the real run. */
static inline uint64_t history_lag(void)
{
    return history.recorded - history.simulated;
}

/* The greatest lag for which all steps are kept. */
uint64_t history_limit(void);

/* Returns the new step, for the caller to complete. */
struct step *history_add(struct call *call, enum step_kind kind, int peer);
void history_add_collective(struct call *call, int peer, struct history_mark mark);
void history_note_mark(int peer, struct history_mark mark);

/* These skip steps without simulating them: up to the first from a new site, and all. */
void history_skip_repeats(void);
void history_skip_all(void);
/* Tells the user that some were. */
void history_note_skipped(void);
