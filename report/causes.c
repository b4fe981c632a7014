#include "report/causes.h"

#include "base/hashing.h"

/* More than one is needed only if they are of different jobs or severities. */
enum { HOLDERS_MAX = 64 };

/* The findings that explain or share one key. */
struct clue_holders {
    uint64_t key;
    VECTOR(struct cause_node *) nodes;
    UT_hash_handle hh;
};

static struct clue_holders *holders_of(const struct cause_index *index, uint64_t key)
{
    struct clue_holders *holders;
    HASH_FIND(hh, index->by_key, &key, sizeof key, holders);
    return holders;
}

void causes_add(struct cause_index *index, struct cause_node *node)
{
    node->position = index->count++;
    node->cause = NULL;
    VECTOR_EACH (clue, &node->clues) {
        if (clue->role == CLUE_FOLLOWS)
            continue;
        struct clue_holders *holders;
        HASH_FIND_OR_ADD(index->by_key, key, clue->key, holders);
        if (holders && holders->nodes.count < HOLDERS_MAX)
            (void)VECTOR_PUSH(&holders->nodes, node);
    }
}

struct cause_node *causes_root(struct cause_node *node)
{
    while (node->cause)
        node = node->cause;
    return node;
}

/* What also happens in a job without the cause does not follow from it. */
static bool is_in_all_jobs_of(const struct cause_node *cause, const struct cause_node *node)
{
    size_t found = 0, count = node->jobs ? node->jobs->count : 0;
    for (size_t i = 0; found < count && i < cause->jobs->count; i++)
        found += cause->jobs->members[i] == node->jobs->members[found];
    return found == count;
}

static void fold(struct cause_node *node, struct cause_node *cause)
{
    if (cause != node && cause->severity >= node->severity && is_in_all_jobs_of(cause, node))
        node->cause = cause;
}

/* A finding that shares clues with two others of its rule shows that those have one cause too. A
 * mere consequence of two findings shows no such thing. */
static void join(struct cause_node *node, struct cause_node *other)
{
    struct cause_node *own = causes_root(node);
    if (own->rule != node->rule || other->rule != node->rule)
        return;
    if (own->position < other->position)
        fold(other, own);
    else
        fold(own, other);
}

void causes_link(const struct cause_index *index, struct cause_node *node)
{
    VECTOR_EACH (clue, &node->clues) {
        struct clue_holders *holders =
            clue->role == CLUE_EXPLAINS ? NULL : holders_of(index, clue->key);
        for (size_t i = 0; holders && i < holders->nodes.count; i++) {
            struct cause_node *holder = holders->nodes.items[i];
            if (clue->role == CLUE_SHARES && holder->position >= node->position)
                break;
            if (!node->cause)
                fold(node, causes_root(holder));
            else if (clue->role == CLUE_SHARES)
                join(node, causes_root(holder));
        }
    }
}

void causes_clear(struct cause_index *index)
{
    HASH_FREE_EACH (holders, index->by_key)
        VECTOR_FREE(&holders->nodes);
    index->count = 0;
}
