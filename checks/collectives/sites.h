/* From where the members made a collective call, in 16 bytes of its digest. Each call stack has a
 * number that is the same on all ranks, and the digest keeps the lowest and the highest. */
#pragma once

#include "state/lifecycle.h"
#include "state/transport/stack_dictionary.h"

/* A site is one word: the stack's number, the lowest world rank there, and how many ranks are. */
enum { SITE_RANK_BITS = 20, SITE_RANK_MASK = (1 << SITE_RANK_BITS) - 1 };

struct sites {
    uint64_t lowest;
    uint64_t highest; /* with the number inverted, so that both merge alike */
};

static const uint64_t SITE_NUMBER_MASK = UINT64_MAX << 2 * SITE_RANK_BITS;

/* This rank's part. A job with too many ranks has them all at one site. */
static inline struct sites sites_of(const struct stack *stack)
{
    uint64_t site = lifecycle.world_size > SITE_RANK_MASK
                        ? 0
                        : (stack_dictionary_hash(stack) & SITE_NUMBER_MASK) |
                              (uint64_t)lifecycle.world_rank << SITE_RANK_BITS | 1;
    return (struct sites){site, site ^ SITE_NUMBER_MASK};
}

static inline bool sites_are_same(uint64_t a, uint64_t b)
{
    return ((a ^ b) & SITE_NUMBER_MASK) == 0;
}

static inline uint64_t site_merge(uint64_t a, uint64_t b)
{
    uint64_t low = a < b ? a : b, high = a < b ? b : a;
    return sites_are_same(a, b) ? low + (high & SITE_RANK_MASK) : low;
}

static inline void sites_merge(struct sites *into, struct sites other)
{
    into->lowest = site_merge(into->lowest, other.lowest);
    into->highest = site_merge(into->highest, other.highest);
}

static inline bool sites_differ(struct sites sites)
{
    return !sites_are_same(sites.lowest, ~sites.highest);
}

static inline int site_rank(uint64_t site)
{
    return (int)(site >> SITE_RANK_BITS) & SITE_RANK_MASK;
}

/* How many members are at the site of this rank's part; 0 if it is neither of the two. */
static inline unsigned sites_count_at(struct sites all, struct sites own)
{
    return sites_are_same(all.lowest, own.lowest)     ? all.lowest & SITE_RANK_MASK
           : sites_are_same(all.highest, own.highest) ? all.highest & SITE_RANK_MASK
                                                      : 0;
}
