/* The edges of the wait-for graph that leave this rank: what other ranks must do before a wait can
 * end. A wait ends once all edges of any one of its alternatives are satisfied. */
#pragma once

#include "state/transport/framing.h"
#include "state/transport/group.h"

enum wait_edge_kind {
    WAIT_FOR_CALL,       /* the rank makes another MPI call */
    WAIT_FOR_COLLECTIVE, /* the same; `value` is the collective's key */
    WAIT_FOR_ANY_SENDER, /* any of the ranks does so; `value` is a hash of that set of ranks */
    WAIT_FOR_RECEIVE,    /* the rank posts a receive for our message number `value` */
};

enum { WAIT_EDGE_TAG = 0, WAIT_EDGE_TEXT_SIZE = 128 };

struct wait_edge {
    uint64_t value;
    uint32_t kind, alternative, run_count;
    char text[WAIT_EDGE_TEXT_SIZE]; /* completes "waits for rank 3 ...": "to call MPI_Win_post" */
    struct rank_run {
        int32_t first, count, stride;
    } runs[]; /* of world ranks */
};

/* Starts as {0}. */
struct wait_edges {
    struct byte_buffer chunks; /* one for each edge, ready to be sent; the caller frees it */
    uint32_t alternative, count_in_alternative;
    bool has_empty_alternative;
};

void wait_edges_add(struct wait_edges *edges, enum wait_edge_kind kind, int world_rank,
                    uint64_t value, const char *text);

/* It is no false claim if a channel message from that rank is on its way to end the wait. */
static inline void wait_edges_add_rank(struct wait_edges *edges, int world_rank, const char *text)
{
    wait_edges_add(edges, WAIT_FOR_CALL, world_rank, 0, text);
}

/* Any of the ranks that a call on the group may name. */
void wait_edges_add_any_sender(struct wait_edges *edges, const struct peer_group *group,
                               const char *text);

/* The edges added from here on are another way for the wait to end. */
void wait_edges_add_alternative(struct wait_edges *edges);

/* Whether every alternative has an edge, so that the wait cannot end by itself. */
static inline bool wait_edges_are_binding(const struct wait_edges *edges)
{
    return !edges->has_empty_alternative && edges->count_in_alternative > 0;
}
