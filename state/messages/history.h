/* The recent points at which this rank would have had to wait for another, had no send been
 * buffered. checks/deadlock/zero_buffer/ goes through these steps again under that stricter rule.
 * state/races/search.h reads the same steps for the order among ranks.
 * A position is the number of steps before some moment. Hold peers_lock. */
#pragma once

#include "state/call.h"
#include "state/transport/peer.h"

/* Up to this many ranks, one of them can simulate the steps of all. */
enum { HISTORY_MAX_JOINT_RANKS = 64, HISTORY_RECENT_STACKS = 64 };

/* Those up to STEP_UNPAIRED_RECEIVE wait for no peer in the simulation. */
enum step_kind {
    STEP_NOTHING,
    STEP_PROBE, /* these two hold nobody up: they are markers for state/races/ */
    STEP_LOGGED_COLLECTIVE,
    STEP_UNPAIRED_RECEIVE, /* becomes a STEP_RECEIVE once the sender's record is there */
    STEP_SEND,             /* until the peer has posted a receive for `message` */
    STEP_SYNCHRONOUS_SEND, /* the same, but the real run had to wait too */
    STEP_RECEIVE,          /* of `message`: until the peer has reached `peer_position` */
    STEP_COLLECTIVE,       /* until the peer has reached `peer_position` */
    STEP_FREE,             /* the same, but the real run did not wait; unpaired at first too */
};

static inline bool step_did_not_wait(enum step_kind kind)
{
    return kind == STEP_SEND || kind == STEP_FREE;
}

static inline bool step_is_send(enum step_kind kind)
{
    return kind == STEP_SEND || kind == STEP_SYNCHRONOUS_SEND;
}

/* Of the numbers, only those that its kind has a use for are set. */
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
    uint64_t last_timing_dependent; /* likewise */
    uint64_t tested_until;          /* the steps before it follow a successful test of a send */
    uint64_t kept_from;             /* the steps before it were left behind when the ring grew */
    uint64_t unseen_until; /* before it, other ranks may have reached this one without a step */
    uint64_t capacity;     /* a power of 2, which grows with the lag */
    struct step *steps;
    const struct stack *recent_stacks[HISTORY_RECENT_STACKS]; /* that have had a step, by hash */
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

/* The first position whose step is still there, simulated or not. */
static inline uint64_t history_oldest(void)
{
    uint64_t kept = history.recorded - history.kept_from;
    return history.recorded - (kept < history.capacity ? kept : history.capacity);
}

/* How many steps the simulation is behind the real run. */
static inline uint64_t history_lag(void)
{
    return history.recorded - history.simulated;
}

/* The greatest lag for which all steps are kept. */
uint64_t history_limit(void);

void history_make_room(void);
/* Whether the newest step is the first from that stack. */
bool history_note_stack(const struct stack *stack);

/* Returns the new step, for the caller to complete. */
static ALWAYS_INLINE struct step *history_add(struct call *call, enum step_kind kind, int peer)
{
    if (UNLIKELY(history_lag() == history.capacity))
        history_make_room();
    const struct stack *stack = call_stack(call);
    struct step *step = history_step(history.recorded++);
    step->function = call->function;
    step->stack = stack;
    step->peer = peer;
    step->kind = (uint8_t)kind;
    step->depends_on_timing = step->is_wildcard = step->is_new_site = false;
    if (UNLIKELY(history.recent_stacks[stack->hash % HISTORY_RECENT_STACKS] != stack))
        step->is_new_site = history_note_stack(stack);
    return step;
}

/* The same for a step without a call, which the simulation passes at once. */
struct step *history_add_marker(enum step_kind kind, int peer);

/* Order may have come to this rank in a way that leaves no step: until now, or at any time. These
 * take the lock themselves. */
void history_note_unseen(void);
void history_note_always_unseen(void);

/* Without buffering that test might have failed, and the program have put off its next waits.
 * Only while one thread calls MPI. */
static inline void history_note_tested_send(void)
{
    enum { STEPS_IN_DOUBT = 32 };
    history.tested_until = history.recorded + STEPS_IN_DOUBT;
}

/* For the newest step. */
static inline void history_note_timing(struct step *step)
{
    step->depends_on_timing = true;
    history.last_timing_dependent = history.recorded;
}

static inline void history_note_mark(struct peer *peer, struct history_mark mark)
{
    if (mark.is_simulated && mark.position > peer->simulation.position)
        peer->simulation.position = mark.position;
}

/* Whether the simulation takes that collective call to wait for all members. */
bool history_counts_collective(const struct call *call);
void history_add_collective(struct call *call, int peer, struct history_mark mark);

/* These skip steps without simulating them: up to the first from a new site, and all. */
void history_skip_repeats(void);
void history_skip_all(void);
/* Tells the user that some were. */
void history_note_skipped(void);
