#include "interpose/allocator/quarantine.h"

#include "interpose/allocator/next.h"
#include "interpose/allocator/tracking.h"

#include <errno.h>
#include <sys/param.h>

enum {
    WHOLE_BYTES_MAX = 1 << 20, /* of a larger block, only the start is kept */
    /* A budget lasts for 256 blocks, or 4,096 that MPI has used, or 64 MiB. */
    COST = 256,
    WATCHED_COST = 16,
    BYTES_PER_COST = 1024,
    GLIBC_IS_MAPPED = 2, /* a bit of the word before the block */
};

/* Together they keep at most 11 MiB. */
static const struct ring {
    size_t size_limit;
    unsigned first, count;
} rings[] = {{SMALL_LIMIT, 0, 256}, {64 << 10, 256, 32}, {SIZE_MAX, 288, 8}};

/* Addresses are kept with their bits inverted, as in the other tables. */
static _Atomic uintptr_t slots[296];
static atomic_uint turns[LENGTH_OF(rings)];
_Atomic uint16_t quarantine_spent[1 << QUARANTINE_SITE_BITS];

/* Sanitizers and valgrind have a quarantine of their own, and other tools would see a leak. */
static bool may_keep(const struct block *block)
{
    return tracking.heap.allocator == ALLOCATOR_GLIBC && !block->is_library &&
           !tracking_is_inside_mpi() &&
           (block->size <= WHOLE_BYTES_MAX || ((const size_t *)block->start)[-1] & GLIBC_IS_MAPPED);
}

bool quarantine_take(const struct block *block, const void *return_address)
{
    if (!quarantine_has_budget(return_address))
        return false;
    _Atomic uint16_t *spent = quarantine_spent_at(return_address);
    size_t cost = (block->is_watched ? WATCHED_COST : COST) + block->size / BYTES_PER_COST;
    POKE(*spent, MIN(PEEK(*spent) + cost, UINT16_MAX));
    if (!may_keep(block))
        return false;
    int saved_errno = errno;
    void *kept = (void *)block->start;
    if (block->size > WHOLE_BYTES_MAX)
        kept = next.realloc(kept, SMALL_LIMIT) ?: kept;
    const struct ring *ring = rings;
    while (block->size >= ring->size_limit)
        ring++;
    _Atomic uintptr_t *slot = &slots[ring->first + turns[ring - rings]++ % ring->count];
    uintptr_t oldest = atomic_exchange(slot, ~(uintptr_t)kept);
    if (oldest)
        next.free((void *)~oldest);
    errno = saved_errno;
    return true;
}

static _Atomic uintptr_t *slot_of(uintptr_t start)
{
    for (size_t i = 0; i < LENGTH_OF(slots); i++)
        if (PEEK(slots[i]) == ~start)
            return &slots[i];
    return NULL;
}

void quarantine_evict(const void *pointer)
{
    uintptr_t expected = ~(uintptr_t)pointer;
    /* The table of recent frees spares most blocks the search. */
    bool was_freed = PEEK(shadow_freed_site((uintptr_t)pointer)->inverted_start);
    _Atomic uintptr_t *slot = was_freed ? slot_of((uintptr_t)pointer) : NULL;
    if (slot && atomic_compare_exchange_strong(slot, &expected, 0))
        next.free((void *)pointer);
}

bool quarantine_holds(const struct block *block, uintptr_t address)
{
    return (block->size <= WHOLE_BYTES_MAX || address - block->start < SMALL_LIMIT) &&
           slot_of(block->start);
}
