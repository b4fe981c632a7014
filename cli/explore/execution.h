/* What --explore needs of one recorded job: its wildcards' matches, the races that they had, and
 * which parts of its ranks depend on each other. A position counts the entries of a rank's record.
 */
#pragma once

#include "report/replay/outcome.h"
#include "report/replay/plan.h"

#define NO_POSITION UINT64_MAX

struct wildcard {
    uint64_t step, position;
    uint64_t site; /* a hash of its place */
    int source, tag;
    bool is_matched;
};

struct failed_polls {
    uint64_t first_step, count, position;
};

struct race {
    uint64_t step;
    int source, tag;
    enum suspicion suspicion;
};

struct rank_execution {
    VECTOR(struct wildcard) wildcards; /* by position */
    VECTOR(struct failed_polls) polls;
    VECTOR(struct race) races;
    bool has_threads;
};

/* One rank's part in a message or a collective. */
struct participant {
    uint32_t match; /* the same for all parts of one */
    int rank;
    uint64_t started_at;
    uint64_t acts_at;  /* where it does what the others may wait for */
    uint64_t waits_at; /* the first entry that may depend on the others, or NO_POSITION */
    uint64_t step;     /* of a wildcard receive, or 0 */
};

struct execution {
    int job;
    VECTOR(struct rank_execution) ranks;
    VECTOR(struct participant) participants; /* by match */
    bool has_left, has_changed; /* of a replay: it gave up; its plan's change came about */
};

/* False if the record has no such job, or is damaged; that is printed. */
bool execution_read(struct execution *execution, const char *folder, int job);
void execution_free(struct execution *execution);

/* NULL if the step is no wildcard. */
struct wildcard *execution_find_wildcard(const struct rank_execution *rank, uint64_t step);
