#include "state/datatype/intersection.h"
#include "state/pending/index.h"

/* Up to this many, looking at each is quicker than a tree. */
enum { FEW_UNSORTED = 16 };

static inline bool is_near(const struct index *index, uintptr_t low, uintptr_t high)
{
    return low < PEEK(index->high) && high > PEEK(index->low);
}

ALWAYS_INLINE bool pending_is_near(unsigned usages, uintptr_t low, uintptr_t high)
{
    if ((usages & USAGE_BIT(USAGE_WRITTEN) &&
         is_near(&pending_indexes[USAGE_WRITTEN], low, high)) ||
        (usages & USAGE_BIT(USAGE_READ) && is_near(&pending_indexes[USAGE_READ], low, high)))
        return true;
    usages &= pending_usages() & ~(USAGE_BIT(USAGE_WRITTEN) | USAGE_BIT(USAGE_READ));
    for (; UNLIKELY(usages); usages &= usages - 1)
        if (is_near(&pending_indexes[__builtin_ctz(usages)], low, high))
            return true;
    return false;
}

/* The oldest first, so that a search finds it first among those that start at one address. */
static void sort_runs(struct index *index)
{
    struct pending_buffer *oldest = NULL;
    while (index->unsorted) {
        struct pending_buffer *pending = index->unsorted;
        index->unsorted = pending->list_next;
        pending->list_link = NULL;
        pending->list_next = oldest;
        oldest = pending;
    }
    for (; oldest; oldest = oldest->list_next)
        intervals_add(&index->runs, &oldest->node);
}

static bool index_meets(struct index *index, struct region region, uintptr_t low, uintptr_t high)
{
    const struct pending_buffer *next = index->unsorted;
    for (int looks = 0; next && looks < FEW_UNSORTED; looks++, next = next->list_next)
        if (next->low < high && low < next->high &&
            region_intersects_range(region, next->low, next->high, NULL))
            return true;
    if (next)
        sort_runs(index);
    INTERVALS_EACH (run, &index->runs, low, high)
        if (region_intersects_range(region, run->low, run->high, NULL))
            return true;
    return index->scattered.tree.root && scattered_meets(&index->scattered, region, low, high);
}

NOINLINE bool pending_may_meet(unsigned usages, struct region region)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high) || !pending_is_near(usages, low, high) ||
        is_in_pending_index)
        return false;
    bool meets = false;
    index_enter();
    index_record_notes();
    for (usages &= pending_usages(); usages && !meets; usages &= usages - 1) {
        struct index *index = &pending_indexes[__builtin_ctz(usages)];
        meets = is_near(index, low, high) && index_meets(index, region, low, high);
    }
    index_leave();
    return meets;
}

/* False if no usage is left that has a buffer in range. */
static bool find_usage(struct pending_search *search)
{
    for (; !search->run && !search->scattered; search->usages &= search->usages - 1) {
        if (!search->usages)
            return false;
        struct index *index = &pending_indexes[__builtin_ctz(search->usages)];
        if (!is_near(index, search->low, search->high))
            continue;
        if (!search->is_locked) {
            if (is_in_pending_index)
                return false;
            index_enter();
            index_record_notes();
            search->is_locked = true;
        }
        sort_runs(index);
        scattered_settle(&index->scattered);
        search->run = intervals_first(&index->runs, search->low, search->high);
        search->scattered = intervals_first(&index->scattered.tree, search->low, search->high);
    }
    return true;
}

struct pending_buffer *pending_search_next(struct pending_search *search)
{
    while (find_usage(search)) {
        bool is_run =
            !search->scattered || (search->run && search->run->low <= search->scattered->low);
        struct interval_node **next = is_run ? &search->run : &search->scattered;
        struct pending_buffer *pending = CONTAINER_OF(*next, struct pending_buffer, node);
        *next = intervals_next(*next, search->low, search->high);
        if (!atomic_load_explicit(&pending->is_resting, memory_order_acquire))
            return pending;
    }
    return NULL;
}

void pending_search_end(struct pending_search *search)
{
    if (search->is_locked)
        index_leave();
}
