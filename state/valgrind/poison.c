#include "state/valgrind/poison.h"

#include "base/lock.h"

#include <sys/param.h>
#include <valgrind/memcheck.h>

/* Guards every pending buffer's poison. Taken before the index of pending buffers. */
static struct lock lock;
static atomic_size_t poisoned_sends;

static int compare_ranges(const void *first, const void *second)
{
    const struct poisoned_range *a = first, *b = second;
    return (a->low > b->low) - (a->low < b->low);
}

/* A type may list its entries in any order, and a send type may repeat them. */
static void sort_ranges(struct poison *poison)
{
    VECTOR_SORT(&poison->ranges, compare_ranges);
    size_t kept = 0;
    VECTOR_EACH (range, &poison->ranges) {
        if (kept > 0)
            range->low = MAX(range->low, poison->ranges.items[kept - 1].high);
        if (range->low < range->high)
            poison->ranges.items[kept++] = *range;
    }
    poison->ranges.count = kept;
}

/* The buffer's first poisoned range within [low, high), cut to fit. False if there is none. */
static bool first_range(const struct pending_buffer *pending, uintptr_t low, uintptr_t high,
                        struct poisoned_range *found)
{
    if (!pending->poison || pending->is_gone)
        return false;
    const struct poisoned_range *ranges = pending->poison->ranges.items;
    size_t count = pending->poison->ranges.count;
    size_t i = intervals_search(ranges, count, sizeof *ranges, low);
    if (i == count)
        return false;
    *found = (struct poisoned_range){MAX(ranges[i].low, low), MIN(ranges[i].high, high),
                                     ranges[i].was_undefined};
    return found->low < found->high;
}

enum mark { MARK_POISONED, MARK_AS_BEFORE };

/* True if one range covered all of [low, high), so that other buffers need no look. */
static bool mark_buffer(const struct pending_buffer *pending, uintptr_t low, uintptr_t high,
                        enum mark mark)
{
    struct poisoned_range range = {.high = low};
    while (first_range(pending, range.high, high, &range) && pending->poison->is_applied) {
        if (mark == MARK_POISONED)
            VALGRIND_MAKE_MEM_NOACCESS(range.low, range.high - range.low);
        else if (range.was_undefined)
            VALGRIND_MAKE_MEM_UNDEFINED(range.low, range.high - range.low);
        else
            VALGRIND_MAKE_MEM_DEFINED(range.low, range.high - range.low);
        if (range.low == low && range.high == high)
            return true;
    }
    return false;
}

static void mark_all_buffers(uintptr_t low, uintptr_t high, enum mark mark)
{
    PENDING_EACH (pending, USAGES_ALL, low, high)
        if (mark_buffer(pending, low, high, mark))
            return;
}

bool poison_apply(struct pending_buffer *pending, struct poison plan)
{
    struct poison *poison = malloc(sizeof *poison);
    if (!poison)
        return false;
    *poison = (struct poison){plan.ranges, .is_applied = true};
    sort_ranges(poison);
    poisoned_sends += pending->access == ACCESS_READ;
    lock_acquire(&lock);
    pending->poison = poison;
    mark_buffer(pending, pending->low, pending->high, MARK_POISONED);
    lock_release(&lock);
    return true;
}

void poison_lift(struct pending_buffer *pending)
{
    lock_acquire(&lock);
    mark_buffer(pending, pending->low, pending->high, MARK_AS_BEFORE);
    pending->poison->is_applied = false;
    mark_all_buffers(pending->low, pending->high, MARK_POISONED); /* sends may share bytes */
    lock_release(&lock);
}

void poison_forget(struct pending_buffer *pending)
{
    lock_acquire(&lock);
    struct poison *poison = pending->poison;
    pending->poison = NULL;
    lock_release(&lock);
    poisoned_sends -= pending->access == ACCESS_READ;
    VECTOR_FREE(&poison->ranges);
    free(poison);
}

bool poison_covers_send_buffer(void)
{
    return poisoned_sends > 0;
}

bool poison_read_bits(const char *address, size_t size, unsigned char *bits)
{
    uintptr_t low = (uintptr_t)address;
    lock_acquire(&lock);
    mark_all_buffers(low, low + size, MARK_AS_BEFORE);
    bool is_addressable = VALGRIND_GET_VBITS(address, bits, size) == 1;
    mark_all_buffers(low, low + size, MARK_POISONED);
    lock_release(&lock);
    return is_addressable;
}

bool poison_find(uintptr_t address, size_t size, struct poison_hit *hit)
{
    bool is_found = false;
    struct poisoned_range range;
    lock_acquire(&lock);
    PENDING_EACH (pending, USAGES_ALL, address, address + size) {
        if (!first_range(pending, address, address + size, &range))
            continue;
        is_found = true;
        *hit = (struct poison_hit){
            .pending = *pending,
            .is_explained = pending->is_reported && !pending->poison->has_finding,
            .element_count = pending->region.count * pending->region.type->element_count,
        };
        region_element_holding(pending->region, range.low, &hit->element);
        size_t bytes = range.high - range.low;
        while (first_range(pending, range.high, address + size, &range))
            bytes += range.high - range.low;
        hit->covers_access = bytes == size;
        if (pending->access != ACCESS_READ)
            break;
    }
    lock_release(&lock);
    return is_found;
}

void poison_mark_reported(uintptr_t address, size_t size)
{
    struct poisoned_range range;
    lock_acquire(&lock);
    PENDING_EACH (pending, USAGES_ALL, address, address + size)
        if (first_range(pending, address, address + size, &range))
            pending->is_reported = pending->poison->has_finding = true;
    lock_release(&lock);
}
