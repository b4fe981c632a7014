/* The wait states of all ranks, as their watcher threads give them through the log folder. This
 * reaches ranks that cannot answer through MPI. It is for the watcher thread. */
#pragma once

#include "base/json.h"
#include "checks/deadlock/graph.h"

struct survey {
    json_t *answers; /* sorted by rank */
    struct graph graph;
};

struct survey survey_take(void);
void survey_free(struct survey *survey);
/* NULL if the rank is out of reach. */
const json_t *survey_answer(const struct survey *survey, int rank);

/* Of the ranks that want to do `task`, one is chosen. False if another rank has been chosen for it
 * within the last so many seconds. `round` is the caller's, and starts at 0. */
bool survey_is_chosen(const char *task, unsigned *round, double seconds);

/* stall_report.c. Returns false if the finding is off, or suppressed. */
bool stall_report(struct survey *survey);
