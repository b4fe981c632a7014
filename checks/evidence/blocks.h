/* The blocks of code that a thread may have run after a point, and the ways between them. */
#pragma once

#include "base/hashing.h"
#include "base/vector.h"
#include "checks/evidence/values.h"
#include "state/order/trail.h"

struct position {
    uintptr_t pc;
    unsigned depth;
    uintptr_t returns[STACK_MAX_DEPTH]; /* outermost first */
    struct values values;
};

/* The ways in which a path may end. */
enum { ARRIVES = 1, LEAVES_BY_CALL = 2, RETURNS = 4 };

/* A straight run of code, as reached through one chain of calls. */
struct block {
    uint64_t key;
    struct position start;
    VECTOR(struct block *) successors;
    uint8_t ends;
    bool is_due, may_wait, is_on_a_path;
    bool has_fence;
    bool tests_shared, tests_progress; /* what its branch depends on */
    const struct block *visitor;
    UT_hash_handle hh;
};

struct block_graph {
    struct block *blocks;
    const struct point *goal;
    struct position arrival;
    unsigned steps;
    bool is_lost; /* some path could not be followed */
};

/* Adds a way from a block, or from NULL for the first. A block that learns something is due. */
void blocks_go_to(struct block_graph *graph, struct block *from, const struct position *position);

enum paths {
    PATHS_NONE,
    PATHS_MAY_WAIT,
    PATHS_ARE_CLEAR,
    PATHS_ARE_CLEAR_TO_END, /* the goal lies past the last instruction of its routine */
    PATHS_ARE_PAST_END,     /* and so does the start */
};

/* Judges the paths that arrive; if there is none, those that have one of `other_ends`. */
enum paths blocks_judge(struct block_graph *graph, unsigned other_ends);

void blocks_free(struct block_graph *graph);
