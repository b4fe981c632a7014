/* Finds ranges by the addresses that they cover, in logarithmic time: in a tree if they come and go
 * or overlap, and in a sorted array if they do neither. Nothing here allocates or locks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From `low` up to, but not including, `high`. */
struct interval {
    uintptr_t low, high;
};

/* A member of the caller's record, which CONTAINER_OF finds again. The caller sets `low` and
 * `high`, with low < high, and leaves them alone while the node is in a tree. */
struct interval_node {
    uintptr_t low, high;
    uintptr_t reach; /* the greatest `high` in this subtree */
    struct interval_node *parent, *children[2];
};

/* It starts as zeros. */
struct intervals {
    struct interval_node *root;
};

void intervals_add(struct intervals *tree, struct interval_node *node);
void intervals_remove(struct intervals *tree, struct interval_node *node);
/* Raises the `high` of a node that is in a tree. */
void intervals_extend(struct interval_node *node, uintptr_t high);

/* The nodes that share an address with [low, high), in order of `low` and then of adding. NULL
 * after the last. The range may shrink from one call to the next. */
struct interval_node *intervals_first(const struct intervals *tree, uintptr_t low, uintptr_t high);
struct interval_node *intervals_next(const struct interval_node *node, uintptr_t low,
                                     uintptr_t high);

/* The tree must not change meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `node` is declared */
#define INTERVALS_EACH(node, tree, low, high)                                                      \
    for (struct interval_node *node = intervals_first(tree, low, high); node;                      \
         node = intervals_next(node, low, high))
/* NOLINTEND(bugprone-macro-parentheses) */

/* For a sorted array of records that start with `uintptr_t low, high` and do not overlap: the index
 * of the first that ends above `address`, or `count`. */
size_t intervals_search(const void *records, size_t count, size_t record_size, uintptr_t address);
