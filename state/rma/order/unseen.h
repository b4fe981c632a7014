/* Ways in which the program may order accesses without an MPI call that shows it. */
#pragma once

#include "state/rma/rma_window.h"

/* What appears between these two calls was mapped by the library's threads. */
void unseen_begin_ignoring(void);
void unseen_end_ignoring(void);

/* The program makes a call that only drives progress, as a loop that polls a flag would. */
void unseen_note_polling(void);

/* The rest needs rma_lock. */

/* A call at `code` that completes nothing new if it is repeated; `tick` is its own. */
void unseen_note_idle_call(const void *code, uint64_t tick);
void unseen_note_small_write(const struct rma_window *rma);
/* For a new or changed window, and for all after unseen_forget. */
void unseen_note_window(const struct rma_window *rma);
/* After all ranks have met, or when no window is left. */
void unseen_forget(void);

/* This rank's, as a set of enum unseen_order. */
unsigned unseen_orders(void);
/* Whether, by such a set, shared memory may order the accesses to a window. Needs no lock. */
bool unseen_memory_may_order(unsigned orders, const struct window *accessed);
