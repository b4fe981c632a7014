/* Ways in which the program may order accesses without an MPI call that shows it. */
#pragma once

#include "state/rma/rma_window.h"

enum unseen_order {
    UNSEEN_POLLING = 1,           /* a rank seems to wait in a loop */
    UNSEEN_FLAGS = 2,             /* a small write may have set a flag */
    UNSEEN_SHARED_MEMORY = 4,     /* the language's atomics and locks may order anything */
    UNSEEN_SHARED_WINDOW = 8,     /* there is one, but it was not queried */
    UNSEEN_UNWATCHED_MEMORY = 16, /* ranks share memory whose atomics and locks we cannot see */
    UNSEEN_LAGGING_THREADS = 32,  /* a barrier need not order all threads of its ranks */
};

/* Shared mappings that appear between these two calls are the library's, not the program's. */
void unseen_begin_ignoring(void);
void unseen_end_ignoring(void);

/* The program makes a call that only drives progress, as a loop that polls a flag would. */
void unseen_note_polling(void);

/* Whether, by what this rank knows, shared memory may order the accesses to a window. */
bool unseen_memory_may_order_here(const struct window *accessed);

/* The rest needs order_lock. */

/* A call at `code` that completes nothing new if it is repeated; `time` is its own. */
void unseen_note_idle_call(const void *code, uint64_t time);
void unseen_note_small_write(const struct rma_window *rma);
void unseen_note_unwatched_memory(void);
void unseen_window_made(const struct rma_window *rma);
/* By MPI_Win_shared_query. */
void unseen_window_queried(struct rma_window *rma);
void unseen_window_freed(const struct rma_window *rma);
/* Forgets the windows that were freed: along with possible_forget, or when none is left. */
void unseen_forget(void);

/* This rank's, as a set of enum unseen_order. */
unsigned unseen_orders(void);
/* Whether, by such a set, shared memory may order the accesses to a window. Needs no lock. */
bool unseen_memory_may_order(unsigned orders, const struct window *accessed);
