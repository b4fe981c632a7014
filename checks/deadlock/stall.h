/* stall: a call that lasts past --stall-timeout. A thread that waits in our code reports itself.
 * For one that is inside the library, a watchdog thread does, which never calls MPI. */
#pragma once

#include "state/transport/wait.h"

void stall_start_watchdog(void);
void stall_stop_watchdog(void);

/* Call while waiting, with peers_lock held. */
void stall_check(struct wait *wait, double now);

/* A finding has explained why this thread's call may hang. If it does, the job is ended soon. */
void stall_end_job_if_stuck(void);
