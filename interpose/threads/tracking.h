/* When the order among threads is tracked, and which threads may run beside the others. */
#pragma once

#include "state/order/task.h"

/* Binds all hooks, if that is still to be done. False in a forked child, and before MPI runs. */
bool tracking_turn_on(void);
void tracking_allow(void);
bool tracking_is_allowed(void);

/* A team or a thread begins to run beside the others; or has been joined. */
void tracking_begin_concurrency(void);
void tracking_end_concurrency(void);

/* On a new thread that runs beside the others; and on one that has joined any thread. */
void tracking_note_thread(void);
void tracking_note_join(uintptr_t handle);
