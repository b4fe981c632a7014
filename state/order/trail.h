/* The last points at which each thread was seen. Between two of them a thread may have waited for
 * another in a way that no hook sees; checks/evidence/ reads the code there to rule that out. */
#pragma once

#include "base/lock.h"
#include "symbols/stack.h"

enum point_kind {
    POINT_SYNC,   /* a barrier, the creation of a thread or task, and the like */
    POINT_JOIN,   /* takes order, but gives none */
    POINT_LOCK,   /* a lock is taken or given back, or a condition is waited for */
    POINT_SLEEP,  /* or a yield */
    POINT_CALL,   /* of MPI */
    POINT_ACCESS, /* a load or store in instrumented code */
    POINT_BEGIN,  /* of a routine: the function that a thread, a region or an explicit task runs */
    POINT_END,
    POINT_GAP, /* stands for points that were not kept */
};

struct point {
    uint64_t time; /* of the process, which moves on whenever an event ends */
    uint32_t routine;
    uint8_t kind;
    bool holds_lock;
    const struct stack *stack;
    const void *function, *argument, *made_at; /* of a POINT_BEGIN */
};

enum { TRAIL_POINTS = 64, TRAIL_DEPTH = 16 };

/* It outlives its thread, and then serves another. */
struct trail {
    struct trail *next;
    struct lock lock; /* of the next two, for other threads */
    uint64_t count;
    struct point points[TRAIL_POINTS]; /* a ring */

    uint32_t routine_count, depth, routines[TRAIL_DEPTH];
    uint64_t unlocked_at;
    bool has_synced_under_lock, is_prepared;
    volatile bool is_busy; /* a signal handler may sleep */
    atomic_bool is_free;
};

extern _Atomic(struct trail *) first_trail;

/* Trails are kept if several threads may call MPI, or once this is set. */
extern atomic_bool trails_are_wanted;

/* For the hooks, before the real call. The stack is taken here. */
void trail_note(enum point_kind kind);

/* Around a routine. Where the runtime does not tell its function, `made_at` is the return address
 * of the call that made it. Any of the three may be NULL. */
void trail_begin(const void *function, const void *argument, const void *made_at);
void trail_end(void);

/* An MPI call or an access. A plain value, to be copied and kept. */
struct trail_event {
    struct trail *trail; /* NULL if nothing is known */
    const struct stack *stack;
    uint64_t index;      /* of its point */
    uint64_t begin, end; /* `end` is UINT64_MAX until it has ended */
    uint64_t locked_at;  /* when its thread took the locks that it holds; else UINT64_MAX */
    uint32_t routine;
    bool is_access, has_synced_under_lock;
};

/* `kind` is POINT_CALL or POINT_ACCESS. An access ends at once. */
void trail_begin_event(struct trail_event *event, enum point_kind kind, const struct stack *stack);
void trail_end_event(struct trail_event *event);

/* A copy of the points that a trail still has, oldest first. */
struct trail_copy {
    uint64_t first_index;
    unsigned count;
    struct point points[TRAIL_POINTS];
};

void trail_copy(struct trail *trail, struct trail_copy *copy);
