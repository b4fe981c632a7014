/* The wait-for graph, as far as one attempt at a proof has learnt it. Nothing here calls MPI. */
#pragma once

#include "state/transport/wait_edges.h"

/* A blocked rank's wait state is a run of chunks with these tags. */
enum wait_state_tag {
    STATE_EDGE = WAIT_EDGE_TAG, /* struct wait_edge, in the order of alternatives */
    STATE_UNCONFIRMED,          /* int: a rank that may have yet to handle a message of ours */
    STATE_UNRECEIVED,           /* struct message_run: messages that no receive has taken */
    STATE_SENT_TO,              /* int: a rank that it has sent messages to */
    /* The rest are there only if a description was asked for. */
    STATE_CALL,      /* struct blocked_call */
    STATE_OPERATION, /* struct operation */
    STATE_LOCK,      /* struct window_lock */
    STATE_SUMMARY,   /* struct wait_summary; only in an answer through the log folder */
    STATE_NOTHING,
};

/* As a sender: each rank that has no run of its own. */
enum { OTHER_SENDERS = -1 };

struct message_run {
    int64_t sender;
    uint64_t first, last;
};

enum wait_manner {
    MANNER_WAITING, /* in our code */
    MANNER_POLLING,
    MANNER_IN_LIBRARY,
};

struct blocked_call {
    uint32_t first_alternative;
    uint16_t manner;
    uint16_t is_collective;
    uint64_t thread; /* its number */
    double seconds;
    struct chunk stack; /* tagged by the index of the function */
};

struct node {
    int rank;
    bool is_stuck; /* it said that it is blocked, and nothing known can release it */
    bool is_visited;
    bool is_unasked; /* since it has yet to answer an earlier question */
    bool is_to_be_described;
    bool is_in_library; /* so it handles no message of ours, and none can end its wait */
    uint64_t activity;  /* as it answered */
    struct byte_buffer state;
    UT_hash_handle hh;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared */
#define STATE_EACH(type, item, node, tag)                                                          \
    for (const type *item = NULL; (item = chunk_next_tagged(&(node)->state, tag, item));)
#define EDGE_EACH(edge, node) STATE_EACH (struct wait_edge, edge, node, STATE_EDGE)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The call that an alternative belongs to. NULL if the node is not described, or does not wait. */
const struct blocked_call *node_call(const struct node *node, uint32_t alternative);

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
