/* The lock for all state that is shared with other ranks. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>

/* Whether the library lets several threads into MPI at once. */
extern bool peers_allow_threads;

/* What a call has left undone so as to return sooner, or NULL. The next peers_lock does it, so
 * nobody sees the state without it. Only for a rank that does not allow threads. */
extern void (*peers_put_off)(void);

void peers_lock_slowly(void);
void peers_unlock_for_threads(void);

/* One recursive lock guards everything in state/transport/, and is held while any callback runs, so
 * take it before a lock of your own, or use it instead. It is the one lock that is held across MPI
 * calls, though only nonblocking ones: it makes our order of sends and receives the library's. It
 * costs nothing below MPI_THREAD_MULTIPLE. Never wait with it held. */
static inline void peers_lock(void)
{
    if (UNLIKELY(peers_allow_threads || peers_put_off))
        peers_lock_slowly();
}

static inline void peers_unlock(void)
{
    if (UNLIKELY(peers_allow_threads))
        peers_unlock_for_threads();
}

/* Whether more than one thread has called MPI so far. */
bool peers_have_seen_threads(void);

/* Whether other threads may be in MPI right now. */
static inline bool peers_may_be_concurrent(void)
{
    return peers_allow_threads && peers_have_seen_threads();
}
