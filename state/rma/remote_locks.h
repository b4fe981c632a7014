/* Which ranks hold which window locks, for deadlock proofs. A rank that is inside the library's
 * MPI_Win_lock can answer nobody. So a rank that communicates, or locks again, while it holds a
 * lock announces that, and a rank that wants the lock waits in our code until it is free. */
#pragma once

#include "state/rma/rma_window.h"

/* Whether the lock is worth announcing, which takes a message to every rank. */
static inline bool remote_locks_follow(const struct rma_window *rma, int assertion)
{
    enum { MOST_RANKS = 64 };
    return rma->group && rma->window->size <= MOST_RANKS && !(assertion & MPI_MODE_NOCHECK);
}

/* These two need order_lock. The first is for a lock that is followed, and the second for any
 * target; it returns whether its lock was announced. */
void remote_locks_taken(struct rma_target *target);
bool remote_locks_ended(struct rma_target *target);

/* These two are called without order_lock. The first returns whether there was any such lock. */
bool remote_locks_announce(void);
void remote_locks_announce_freed(const struct rma_window *rma, int target);

/* Needs order_lock. */
void remote_locks_receive(struct rma_window *rma, const struct window_message *message);
