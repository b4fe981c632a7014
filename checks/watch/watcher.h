/* The one thread that mpiguard adds to a rank. It never calls MPI. It keeps the time for the flight
 * recorder, answers `mpiguard status`, and looks for stalls. */
#pragma once

#include "base/json.h"

/* Once MPI has started, and when it has ended. The thread calls `tick` in each round. */
void watcher_start(void (*tick)(double now));
void watcher_stop(void);

/* The rest is for the watcher thread. */

/* Asks all ranks of this job where they are, as questions_ask does, and answers others meanwhile.
 * The array is sorted by rank, and lacks those whose log folder is out of reach. */
json_t *watcher_survey(double seconds);

/* The start of a path that is the same on all ranks that share a log folder; or NULL. */
const char *watcher_job_prefix(void);
