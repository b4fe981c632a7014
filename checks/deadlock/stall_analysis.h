/* Follows the waits of a stalled job to the ranks that do not wait, and groups those that do. */
#pragma once

#include "checks/deadlock/survey.h"

/* Ranks that wait in the same call at the same place, in rising order. */
struct stall_group {
    const struct blocked_call *call;
    node_list nodes;
};

struct stall {
    struct survey *survey;
    struct graph *graph;
    node_list waiters, culprits, out_of_reach;
    const struct node *first_waiter; /* for the first culprit */
    VECTOR(struct stall_group) groups;
};

struct stall stall_analyse(struct survey *survey);
void stall_free(struct stall *stall);

/* NULL if the rank is in no call. */
const struct blocked_call *node_longest_call(const struct node *node);
/* For qsort of a node_list. */
int node_compare_ranks(const void *first, const void *second);
