/* Who waits for whom, as far as one inquiry has heard. Nothing here calls MPI. */
#pragma once

#include "checks/matching/deadlock/statement.h"

struct node {
    int rank;
    bool is_stuck; /* it said that it is blocked, and nothing known can release it */
    bool is_visited;
    bool is_unasked; /* since it has yet to answer an earlier question */
    bool is_to_be_described;
    struct statement statement;
    UT_hash_handle hh;
};

/* Starts as {0}. The nodes are in the order of their discovery. */
struct graph {
    struct node *nodes;
    /* Sets of ranks, which many needs may name: one found all stuck, and one found not to be. */
    uint64_t hopeless_senders, hopeful_senders;
};

struct node *graph_find(const struct graph *graph, int rank);
struct node *graph_add(struct graph *graph, int rank);
bool graph_is_stuck(const struct graph *graph, int rank);
void graph_free(struct graph *graph);

/* Calls `visit` for the ranks of a node's need until it returns false, and returns false then. */
bool need_visit_ranks(const struct node *node, const struct wait_edge *wait_edge,
                      bool (*visit)(int rank, void *context), void *context);
int need_first_rank(const struct node *node, const struct wait_edge *wait_edge);

/* Whether a need can never be met, if the nodes that are stuck stay so. */
bool graph_need_is_hopeless(struct graph *graph, const struct node *node,
                            const struct wait_edge *wait_edge);

/* Clears is_stuck wherever a rank that is not stuck could release it. Returns how many are left:
 * those are deadlocked. */
unsigned graph_reduce(struct graph *graph);

/* Lists the stuck nodes that a cycle waits for, as struct node *, beginning with the cycle in its
 * order. Returns the length of the cycle. The graph must be reduced, with some left. */
unsigned graph_find_knot(struct graph *graph, struct byte_buffer *knot);
