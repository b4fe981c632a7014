/* A cache from a window's handle and a rank to all that a small access needs of them. It spares the
 * call a chain of five dependent loads, which costs more than the checks themselves. */
#pragma once

#include "state/rma/rma_window.h"
#include "state/thread.h"

/* Nothing here changes while the window lives. Only the main thread has entries, and only if no
 * other may be in MPI at the same time. So it may also read the window's epochs without a lock. */
struct recent_target {
    const struct thread *thread; /* NULL if the entry is empty */
    MPI_Win win;
    int rank;
    bool is_self;
    struct rma_window *rma;
    struct rma_target *target, *all;
    struct window_shape shape;
};

enum { RECENT_TARGET_BITS = 8 };

extern struct recent_target recent_targets[1 << RECENT_TARGET_BITS];

static inline struct recent_target *recent_target_slot(MPI_Win win, int rank)
{
    uint64_t slot = hash_slot(HANDLE_VALUE(win), RECENT_TARGET_BITS) + (unsigned)rank;
    return &recent_targets[slot % LENGTH_OF(recent_targets)];
}

static inline const struct recent_target *recent_target_find(MPI_Win win, int rank)
{
    const struct recent_target *recent = recent_target_slot(win, rank);
    bool is_same = recent->thread == this_thread && recent->win == win && recent->rank == rank;
    return LIKELY(is_same) ? recent : NULL;
}

/* As rma_window_epoch. */
static inline enum epoch recent_target_epoch(const struct recent_target *recent)
{
    if (recent->target->epoch != EPOCH_NONE)
        return recent->target->epoch;
    if (recent->all->epoch != EPOCH_NONE)
        return EPOCH_SHARED;
    return recent->rma->fence_is_open ? EPOCH_FENCE : EPOCH_NONE;
}

/* These need order_lock. The first leaves out dynamic windows, and all under valgrind or --verify,
 * whose calls have more steps. */
void recent_targets_add(struct rma_target *target);
void recent_targets_forget(const struct rma_window *gone);
