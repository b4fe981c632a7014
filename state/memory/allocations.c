#include "state/memory/allocations.h"

#include "base/intervals.h"
#include "base/lock.h"
#include "base/pool.h"
#include "report/rank.h"

enum { FREED_KEPT = 64 };

/* Addresses are kept with their bits inverted, so that a leak checker sees no pointer to the block.
 * The span therefore runs from the last byte to the first. */
struct record {
    struct interval_node span;
    struct allocation allocation;
};

static struct lock lock;
static struct intervals tree;
static struct pool record_pool;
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

/* One that was released unseen may overlap a newer one. The nearest start then wins. */
static struct record *record_at(uintptr_t address)
{
    struct interval_node *nearest = NULL;
    INTERVALS_EACH (node, &tree, ~address, ~address + 1)
        if (!nearest || node->high < nearest->high)
            nearest = node;
    return (struct record *)nearest;
}

static bool remove_locked(uintptr_t start, struct allocation *removed)
{
    struct record *record = record_at(start);
    if (!record || record->allocation.start != ~start)
        return false;
    *removed = record->allocation;
    intervals_remove(&tree, &record->span);
    pool_give(&record_pool, record);
    return true;
}

void allocations_add(const struct allocation *allocation)
{
    uintptr_t inverted = ~allocation->start;
    lock_acquire(&lock);
    remove_locked(allocation->start, &(struct allocation){0});
    struct record *record = pool_take(&record_pool, sizeof *record);
    if (record) {
        *record = (struct record){
            {.low = inverted + 1 - (allocation->size ?: 1), .high = inverted + 1}, *allocation};
        record->allocation.start = inverted;
        intervals_add(&tree, &record->span);
        has_any = true;
    }
    lock_release(&lock);
    heap->changes++;
    if (!record && !atomic_exchange(&has_missed, true))
        rank_note_unchecked(RULES(RULE_ALLOCATOR_MISMATCH), "allocator-mismatch", "out of memory");
}

void allocations_remove(uintptr_t start, heap_site freed_at)
{
    lock_acquire(&lock);
    if (remove_locked(start, &freed[freed_count % FREED_KEPT]))
        freed[freed_count++ % FREED_KEPT].freed_at = freed_at;
    lock_release(&lock);
    heap->changes++;
}

bool allocations_find(uintptr_t address, struct allocation *allocation)
{
    if (!has_any)
        return false;
    lock_acquire(&lock);
    const struct record *record = record_at(address);
    bool is_found = record && copy_if_holding(&record->allocation, address, allocation);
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
