/* A lock for short critical sections. Never hold one across a call into MPI.
 *
 * An atomic exchange that follows a send waits for the message's cache lines to reach the receiver,
 * which can take longer than all our checks. So a lock on the hot path may favour its first user,
 * who then takes it with plain stores. The second thread to want it ends that for good. */
#pragma once

#include "base/macros.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum favourite_position { FAVOURITE_OUTSIDE, FAVOURITE_ENTERING, FAVOURITE_INSIDE };

struct lock {
    _Atomic(void *) favourite; /* a thread pointer */
    _Atomic unsigned char favourite_position;
    atomic_bool held; /* by any other thread */
    bool may_favour;  /* set by its definition */
    bool was_used;
};

/* With `held` just taken. False if the favourite is still inside; `held` is then given back. */
bool lock_settle_favourite(struct lock *lock);

static inline bool lock_favours_this_thread(const struct lock *lock)
{
    return atomic_load_explicit(&lock->favourite, memory_order_relaxed) ==
           __builtin_thread_pointer();
}

static inline void lock_set_position(struct lock *lock, enum favourite_position position)
{
    atomic_store_explicit(&lock->favourite_position, position, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
}

/* For the favourite, from outside. False if another thread has ended the favour meanwhile. It calls
 * nothing. To leave, set the position to FAVOURITE_OUTSIDE. */
static inline bool lock_enter_as_favourite(struct lock *lock)
{
    lock_set_position(lock, FAVOURITE_ENTERING);
    if (LIKELY(lock_favours_this_thread(lock)))
        return true;
    lock_set_position(lock, FAVOURITE_OUTSIDE);
    return false;
}

static inline bool lock_try(struct lock *lock)
{
    if (LIKELY(lock_favours_this_thread(lock) && !PEEK(lock->favourite_position))) {
        if (!lock_enter_as_favourite(lock))
            return false;
        lock_set_position(lock, FAVOURITE_INSIDE);
        return true;
    }
    return !atomic_exchange_explicit(&lock->held, true, memory_order_acquire) &&
           (!lock->may_favour || lock_settle_favourite(lock));
}

static inline void lock_acquire(struct lock *lock)
{
    while (UNLIKELY(!lock_try(lock)))
        sched_yield();
}

static inline void lock_release(struct lock *lock)
{
    if (atomic_load_explicit(&lock->favourite_position, memory_order_relaxed) == FAVOURITE_INSIDE)
        lock_set_position(lock, FAVOURITE_OUTSIDE);
    else
        atomic_store_explicit(&lock->held, false, memory_order_release);
}
