/* Decides by their clues which findings follow from which. The merger does so for a whole run, and
 * a rank that prints its own findings for those that it has printed. */
#pragma once

#include "base/int_set.h"
#include "report/clues.h"
#include "report/rule.h"

struct cause_node {
    clue_list clues;
    enum rule rule;
    enum severity severity;
    const struct int_set *jobs; /* settled; or NULL */
    size_t position;            /* among the nodes of the index */
    struct cause_node *cause;   /* not always the first cause: use causes_root */
};

/* Starts as zeros. */
struct cause_index {
    struct clue_holders *by_key;
    size_t count;
};

/* Lets the finding be a cause. Of those that share a clue, the one that is added first is. */
void causes_add(struct cause_index *index, struct cause_node *node);
/* Looks for its cause among those added. Call it in the order of adding. */
void causes_link(const struct cause_index *index, struct cause_node *node);
void causes_clear(struct cause_index *index);

/* The node itself if it follows from no other. */
struct cause_node *causes_root(struct cause_node *node);
