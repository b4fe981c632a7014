/* The threads of this process that are not waiting in our code. Under MPI_THREAD_MULTIPLE any of
 * them might yet send, even one that has never called MPI. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Threads that appear between these two calls are the library's or ours, and do not count. */
void other_threads_begin_ignoring(void);
void other_threads_end_ignoring(void);

/* Whether each sleeps until another thread of this process wakes it, as in pthread_join. Then
 * `*activity` is a number that changes if any of them runs. Hold peers_lock.
 *
 * A signal handler can post a semaphore, or interrupt a wait. Where the program has one, only
 * pthread_join and the idle workers of a runtime's pool are known to sleep on. */
bool other_threads_are_parked(bool has_signal_handlers, uint64_t *activity);
