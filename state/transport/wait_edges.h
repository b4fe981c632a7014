/* What other ranks must do before a wait can end, in a form that can be sent to one of them. */
#pragma once

#include "base/macros.h"
#include "state/transport/byte_buffer.h"
#include "state/transport/group.h"

enum wait_edge_kind {
    WAIT_FOR_CALL,       /* one of the ranks makes another MPI call */
    WAIT_FOR_COLLECTIVE, /* the same; `value` is the collective's key */
    WAIT_FOR_ANY_SENDER, /* the same; `value` names the set of ranks */
    WAIT_FOR_RECEIVE,    /* the rank posts a receive for our message number `value` */
};

enum { WAIT_EDGE_TEXT_SIZE = 128 };

struct wait_edge {
    uint64_t value;
    uint32_t kind;
    uint32_t alternative;           /* the wait ends once all needs of one alternative are met */
    uint32_t first_run, run_count;  /* the ranks, any of which can meet it */
    char text[WAIT_EDGE_TEXT_SIZE]; /* completes "waits for rank 3 ..." */
};

struct rank_run {
    int32_t first, count, stride;
};

struct wait_edges {
    struct byte_buffer list; /* of struct need */
    struct byte_buffer runs; /* of struct rank_run */
    uint32_t alternative;
    unsigned count_in_alternative;
    bool has_empty_alternative;
};

/* The wait cannot end until that world rank makes another MPI call; a channel message of its that
 * is under way is allowed for. All needs must be met. `what` completes "waits for rank 3 ...", such
 * as "to call MPI_Win_post". */
void wait_edges_add_rank(struct wait_edges *wait_edges, int world_rank, const char *what);
void wait_edges_add(struct wait_edges *wait_edges, enum wait_edge_kind kind, int world_rank,
                    uint64_t value, const char *what);
/* Any of the ranks that a call on the group may name. */
void wait_edges_add_any_sender(struct wait_edges *wait_edges, const struct peer_group *group,
                               const char *what);

/* The needs added from here on are another way for the wait to end. */
void wait_edges_add_alternative(struct wait_edges *wait_edges);

/* Whether every alternative has a need. */
bool wait_edges_are_binding(const struct wait_edges *wait_edges);
void wait_edges_free(struct wait_edges *wait_edges);
