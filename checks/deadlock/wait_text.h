/* How the reports of a deadlock and a stall show a rank that waits. The graph's nodes have
 * described wait states. */
#pragma once

#include "checks/deadlock/operations.h"

/* If a rank waits for one that has gone on to MPI_Finalize or to another collective,
 * says so, and returns true. With `is_cause`, sets the headline and advice too. */
bool wait_text_show_gone_on(struct finding *finding, const struct graph *graph,
                            const node_list *nodes, bool is_cause);

/* A line and an edge of the finding's wait-for graph. */
void wait_text_show_edge(struct finding *finding, const struct graph *graph,
                         const struct node *node, const struct wait_edge *edge);
void wait_text_show_operations(struct finding *finding, const struct node *node);
