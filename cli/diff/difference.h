/* Finds where two runs part, and says so. */
#pragma once

#include "cli/diff/run.h"

enum difference_kind {
    DIFFERENCE_NONE,
    DIFFERENCE_CALLS,  /* one of the operations may be NULL */
    DIFFERENCE_DATA,   /* in what the rank gives to MPI */
    DIFFERENCE_RESULT, /* in what it gets */
    DIFFERENCE_END,    /* a run stops short; its operation, if there is one, has no result */
    DIFFERENCE_WILDCARD,
    DIFFERENCE_COMPLETION,
};

struct difference {
    enum difference_kind kind;
    int rank;
    uint32_t time;
    const struct operation *operations[2]; /* in each run */
};

/* Operations that only change places do not count in `first`. */
struct verdict {
    struct difference first;
    int rank_count;            /* whose first differences are like it, if it lies in a collective */
    struct difference cause;   /* the change of order that has likely led to it */
    struct difference suspect; /* one that came just before it, but has been harmless so far */
    struct difference wildcard;   /* the first that took another message */
    struct difference completion; /* the first change of order in tests and any-waits */
};

/* After runs_pair and run_find_times. */
struct verdict runs_compare(const struct run runs[2]);

static inline bool verdict_is_alike(const struct verdict *verdict)
{
    return !verdict->first.kind && !verdict->wildcard.kind;
}

/* Writes to standard output. */
void verdict_print(const struct verdict *verdict, const struct run runs[2]);
