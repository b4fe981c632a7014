/* What the reports of a deadlock, a stall and an unreceived message share: the likely cause, and
 * how a waiting rank is shown. The graph's nodes have described wait states. */
#pragma once

#include "checks/deadlock/operations.h"

/* The one part of its envelope in which a message differs from a receive, the least telling first.
 * Ranks that receive in a fixed order often have messages from other sources waiting. */
enum difference {
    DIFFERS_NOT,
    DIFFERS_IN_DESTINATION,
    DIFFERS_IN_SOURCE,
    DIFFERS_IN_COMMUNICATOR,
    DIFFERS_IN_TAG
};

struct near_miss {
    enum difference difference;
    const struct operation *receive, *message;
    int receiver;            /* the rank of `receive` */
    int sender, destination; /* of `message` */
};

/* near_miss.c. The most telling; its difference is DIFFERS_NOT if there is none. */
struct near_miss near_miss_find(const struct graph *graph);
/* Adds both operations, with their stacks. With `is_cause`, sets the headline and advice too. */
void near_miss_show(struct finding *finding, const struct near_miss *miss, bool is_cause);
/* For unreceived-message: this rank's pending receives, and the one that nearly fits. */
void near_miss_show_for(struct finding *finding, const struct arrival *arrival);

/* causes.c. If a rank waits for one that has gone on to MPI_Finalize or to another collective,
 * says so, and returns true. With `is_cause`, sets the headline and advice too. */
bool causes_show_gone_on(struct finding *finding, const struct graph *graph, const node_list *nodes,
                         bool is_cause);

/* The rank that an edge really waits for. */
int causes_rank_behind(const struct graph *graph, const struct wait_edge *edge);
/* A line and an edge of the finding's wait-for graph. */
void causes_show_edge(struct finding *finding, const struct graph *graph, const struct node *node,
                      const struct wait_edge *edge);
void causes_show_operations(struct finding *finding, const struct node *node);
