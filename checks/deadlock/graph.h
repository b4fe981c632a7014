/* The wait-for graph, as far as one attempt at a proof has learnt it. Nothing here calls MPI. */
#pragma once

#include "state/transport/wait_edges.h"

/* A blocked rank's wait state is a run of chunks with these tags. */
enum wait_state_tag {
    STATE_EDGE = WAIT_EDGE_TAG, /* struct wait_edge, in the order of alternatives */
    STATE_UNCONFIRMED,          /* int: a rank that may have yet to handle a message of ours */
    STATE_UNRECEIVED,           /* struct message_run: messages that no receive has taken */
    STATE_CALL,                 /* struct blocked_call; only if a description was asked for */
    STATE_NEAR_MISS,            /* the text that describes an unreceived message; likewise */
};

struct message_run {
    int64_t sender;
    uint64_t first, last;
};

struct blocked_call {
    uint64_t first_alternative;
    struct chunk stack; /* tagged by the index of the function */
};

struct node {
    int rank;
    bool is_stuck; /* it said that it is blocked, and nothing known can release it */
    bool is_visited;
    bool is_unasked; /* since it has yet to answer an earlier question */
    bool is_to_be_described;
    uint64_t activity; /* as it answered */
    struct byte_buffer state;
    UT_hash_handle hh;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared */
#define STATE_EACH(type, item, node, tag)                                                          \
    for (const type *item = NULL; (item = chunk_next_tagged(&(node)->state, tag, item));)
#define EDGE_EACH(edge, node) STATE_EACH (struct wait_edge, edge, node, STATE_EDGE)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Starts as {.edge = edge}. Each edge_next_rank that returns true sets `rank` to the next. */
struct edge_cursor {
    const struct wait_edge *edge;
    uint32_t run;
    int index, rank;
};

bool edge_next_rank(struct edge_cursor *cursor);

typedef VECTOR(struct node *) node_list;

/* Starts as {0}. The nodes are in the order of their discovery. */
struct graph {
    struct node *nodes;
    /* Many edges may name one set of senders. The latest found to be all stuck, and not to be. */
    uint64_t stuck_senders, free_senders;
};

struct node *graph_find(const struct graph *graph, int rank);
struct node *graph_add(struct graph *graph, int rank);
bool graph_is_stuck(const struct graph *graph, int rank);
void graph_free(struct graph *graph);

/* Whether an edge can never be satisfied, if the nodes that are stuck stay so. */
bool graph_edge_is_stuck(struct graph *graph, const struct node *node,
                         const struct wait_edge *edge);

/* Clears is_stuck wherever a rank that is not stuck could release it. Returns how many are left:
 * those are deadlocked. */
unsigned graph_reduce(struct graph *graph);

/* Lists a cycle of stuck nodes, in its order, and then all others that it waits for. Returns the
 * length of the cycle. The graph must be reduced, with some left. */
unsigned graph_find_knot(struct graph *graph, node_list *knot);
