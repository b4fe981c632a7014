/* The outcomes that --explore has yet to try, and those that its runs have had. */
#pragma once

#include "cli/explore/execution.h"

struct trial {
    const char *record; /* of the run that it starts from */
    replay_plan plan;   /* the caller frees it */
    struct plan_item change;
    struct wildcard wildcard; /* as it was in that run; unmatched for a probe that failed */
};

/* Takes note of a job's outcome. With a `record`, which must last, its races are to be tried. */
void candidates_add(const struct execution *execution, const char *record);

/* The most suspect trial that no run so far is an outcome of. False if none is left. */
bool candidates_take(struct trial *trial);

/* The wildcard at this place is shown to fail, so its other outcomes need no run. */
void candidates_drop_site(uint64_t site);

/* Whether any candidate starts from this record. */
bool candidates_need(const char *record);

/* At the end. If there are very many, some may be counted that a run has already had. */
size_t candidates_count_remaining(void);
