#include "state/memory/allocations.h"

#include "base/lock.h"
#include "base/pool.h"
#include "report/rank.h"

#include <bsd/sys/tree.h>

enum { FREED_KEPT = 64 };

/* Starts are kept inverted, so that a leak checker sees no pointer to the block. */
struct node {
    struct allocation allocation;
    RB_ENTRY(node) links;
};

static int compare_nodes(const struct node *a, const struct node *b)
{
    return (a->allocation.start > b->allocation.start) -
           (a->allocation.start < b->allocation.start);
}

RB_HEAD(tree, node);
RB_GENERATE_INTERNAL(tree, node, links, compare_nodes, __attribute__((unused)) static)

static struct lock lock;
static struct tree tree;
static struct pool node_pool;
static atomic_bool has_any, has_missed;
static struct allocation freed[FREED_KEPT];
static unsigned freed_count;

static bool copy_if_holding(const struct allocation *kept, uintptr_t address,
                            struct allocation *allocation)
{
    uintptr_t start = ~kept->start;
    if (address != start && address - start >= kept->size)
        return false;
    *allocation = *kept;
    allocation->start = start;
    return true;
}

void allocations_add(const struct allocation *allocation)
{
    lock_acquire(&lock);
    struct node *node = pool_take(&node_pool, sizeof *node);
    if (!node) {
        lock_release(&lock);
        has_missed = true;
        rank_note_unchecked(RULES(RULE_ALLOCATOR_MISMATCH), "allocator-mismatch", "out of memory");
        return;
    }
    node->allocation = *allocation;
    node->allocation.start = ~allocation->start;
    struct node *stale = RB_INSERT(tree, &tree, node);
    if (stale) {
        stale->allocation = node->allocation;
        pool_give(&node_pool, node);
    }
    has_any = true;
    lock_release(&lock);
    heap->changes++;
}

bool allocations_remove(uintptr_t start, heap_site freed_at)
{
    struct node key = {.allocation.start = ~start};
    lock_acquire(&lock);
    struct node *node = RB_FIND(tree, &tree, &key);
    if (node) {
        RB_REMOVE(tree, &tree, node);
        node->allocation.freed_at = freed_at;
        freed[freed_count++ % FREED_KEPT] = node->allocation;
        pool_give(&node_pool, node);
    }
    lock_release(&lock);
    if (!node)
        return false;
    heap->changes++;
    return true;
}

bool allocations_find(uintptr_t address, struct allocation *allocation)
{
    if (!has_any)
        return false;
    struct node key = {.allocation.start = ~address};
    lock_acquire(&lock);
    const struct node *node = RB_NFIND(tree, &tree, &key);
    bool is_found = node && copy_if_holding(&node->allocation, address, allocation);
    lock_release(&lock);
    return is_found;
}

bool allocations_find_freed(uintptr_t address, struct allocation *allocation)
{
    bool is_found = false;
    lock_acquire(&lock);
    for (unsigned age = 1; !is_found && age <= FREED_KEPT && age <= freed_count; age++)
        is_found = copy_if_holding(&freed[(freed_count - age) % FREED_KEPT], address, allocation);
    lock_release(&lock);
    return is_found;
}

bool allocations_are_complete(void)
{
    return !has_missed;
}
