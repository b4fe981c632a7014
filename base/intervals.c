/* The tree is a treap: a search tree by `low`, and a heap by a hash of each node's address, which
 * keeps it shallow whatever the order of adding. Adding or removing takes under two rotations on
 * average, and removing needs no search. */
#include "base/intervals.h"

#include "base/hash_mix.h"

#include <string.h>

enum { LEFT, RIGHT };

static uint64_t priority(const struct interval_node *node)
{
    return hash_pair(0, (uintptr_t)node);
}

/* False if it was right already. */
static bool update_reach(struct interval_node *node)
{
    uintptr_t before = node->reach;
    node->reach = node->high;
    for (int side = LEFT; side <= RIGHT; side++)
        if (node->children[side] && node->children[side]->reach > node->reach)
            node->reach = node->children[side]->reach;
    return node->reach != before;
}

/* Hangs `heir`, which may be NULL, where `node` hangs. */
static void replace(struct intervals *tree, const struct interval_node *node,
                    struct interval_node *heir)
{
    struct interval_node *parent = node->parent;
    *(parent ? &parent->children[parent->children[RIGHT] == node] : &tree->root) = heir;
    if (heir)
        heir->parent = parent;
}

static void rotate_up(struct intervals *tree, struct interval_node *node)
{
    struct interval_node *parent = node->parent;
    int side = parent->children[RIGHT] == node;
    struct interval_node *inner = node->children[!side];
    replace(tree, parent, node);
    parent->children[side] = inner;
    if (inner)
        inner->parent = parent;
    node->children[!side] = parent;
    parent->parent = node;
    node->reach = parent->reach;
    update_reach(parent);
}

void intervals_add(struct intervals *tree, struct interval_node *node)
{
    struct interval_node *parent = NULL, **link = &tree->root;
    while (*link) {
        parent = *link;
        if (parent->reach < node->high)
            parent->reach = node->high;
        link = &parent->children[node->low >= parent->low];
    }
    /* Its bounds are left alone, since its owner may read them without the tree's lock. */
    node->reach = node->high;
    node->parent = parent;
    node->children[LEFT] = node->children[RIGHT] = NULL;
    *link = node;
    while (node->parent && priority(node) > priority(node->parent))
        rotate_up(tree, node);
}

void intervals_remove(struct intervals *tree, struct interval_node *node)
{
    struct interval_node **children = node->children;
    while (children[LEFT] && children[RIGHT])
        rotate_up(tree, children[priority(children[RIGHT]) > priority(children[LEFT])]);
    replace(tree, node, children[LEFT] ? children[LEFT] : children[RIGHT]);
    for (struct interval_node *above = node->parent; above && update_reach(above);)
        above = above->parent;
}

void intervals_extend(struct interval_node *node, uintptr_t high)
{
    for (node->high = high; node && node->reach < high; node = node->parent)
        node->reach = high;
}

static bool reaches_above(const struct interval_node *subtree, uintptr_t address)
{
    return subtree && subtree->reach > address;
}

/* The first node that ends above `address`, in a subtree that has one. */
static struct interval_node *first_ending_above(struct interval_node *node, uintptr_t address)
{
    for (;;) {
        if (reaches_above(node->children[LEFT], address))
            node = node->children[LEFT];
        else if (node->high > address)
            return node;
        else
            node = node->children[RIGHT];
    }
}

static struct interval_node *first_in(struct interval_node *subtree, uintptr_t low, uintptr_t high)
{
    struct interval_node *node = first_ending_above(subtree, low);
    return node->low < high && low < high ? node : NULL;
}

struct interval_node *intervals_first(const struct intervals *tree, uintptr_t low, uintptr_t high)
{
    return reaches_above(tree->root, low) ? first_in(tree->root, low, high) : NULL;
}

struct interval_node *intervals_next(const struct interval_node *node, uintptr_t low,
                                     uintptr_t high)
{
    while (!reaches_above(node->children[RIGHT], low)) {
        while (node->parent && node->parent->children[RIGHT] == node)
            node = node->parent;
        struct interval_node *later = node->parent;
        if (!later || later->low >= high || low >= high)
            return NULL;
        if (later->high > low)
            return later;
        node = later;
    }
    return first_in(node->children[RIGHT], low, high);
}

size_t intervals_search(const void *records, size_t count, size_t record_size, uintptr_t address)
{
    size_t first = 0;
    while (first < count) {
        size_t middle = first + (count - first) / 2;
        struct interval record;
        memcpy(&record, (const char *)records + middle * record_size, sizeof record);
        if (record.high <= address)
            first = middle + 1;
        else
            count = middle;
    }
    return first;
}
