/* The rules on ranks that wait: deadlock, potential-deadlock and stall. */
#pragma once

#include "state/transport/wait.h"

/* Before MPI_Init, and once the channel is open. */
void deadlock_prepare(void);
void deadlock_start(void);

/* Call in each round of a long wait, and with NULL now and then in between. Hold peers_lock. Does
 * not return if it proves a deadlock. */
void deadlock_advance(struct wait *wait, double now);

/* Set it when the program has finished with MPI. Its other threads can then send nothing. */
extern bool deadlock_is_finalizing;

/* Before the channel stops sending. */
void deadlock_stop(void);

/* stall.c: for the watcher thread, at each tick. */
void stall_watch(double now);
/* A finding has explained why this thread's call may hang. If it does, the job is ended soon. */
void stall_end_job_if_stuck(void);
