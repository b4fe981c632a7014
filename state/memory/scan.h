/* Looks for paint in memory. */
#pragma once

#include "base/macros.h"
#include "state/memory/heap.h"

#include <string.h>

enum { SCAN_INLINE_LIMIT = 32 };

static inline uint32_t scan_word(uintptr_t address)
{
    uint32_t word;
    memcpy(&word, (const void *)address, sizeof word);
    return word;
}

/* Either word counts anywhere, since a copy need not keep its alignment. */
static inline bool paint_matches(struct paint paint, uint32_t word)
{
    uint32_t fixed = word & ~PAINT_FREE_BITS;
    return UNLIKELY((int32_t)word >= PAINT_SPARE) &&
           (fixed == paint.words[0] || fixed == PAINT_SPARE);
}

/* These two are for a word that matches, or 0. */
static inline bool paint_is_spare(uint32_t word)
{
    return (word & ~PAINT_FREE_BITS) == PAINT_SPARE;
}

static inline unsigned paint_tint(uint32_t word)
{
    return (word >> PAINT_TINT_SHIFT) % PAINT_TINTS;
}

static inline uint32_t paint_tinted(struct paint paint, unsigned tint)
{
    return paint.words[0] | tint << PAINT_TINT_SHIFT;
}

/* Whether this is a pointer that was read from paint, perhaps with an offset added since. */
static inline bool paint_is_pointer(struct paint paint, uint64_t value)
{
    return paint_matches(paint, value >> 32);
}

uintptr_t scan_long_range(struct paint paint, uintptr_t low, uintptr_t high);

static inline uintptr_t scan_short_range(struct paint paint, uintptr_t low, uintptr_t high)
{
    low = (low + 3) & ~(uintptr_t)3;
    if (high - low == sizeof(uint64_t) &&
        LIKELY(!paint_matches(paint, scan_word(low)) && !paint_matches(paint, scan_word(low + 4))))
        return 0;
    for (; low + sizeof(uint32_t) <= high; low += sizeof(uint32_t))
        if (paint_matches(paint, scan_word(low)))
            return low;
    return 0;
}

/* The first aligned word of paint that lies wholly in [low, high), or 0. */
static inline uintptr_t scan_for_paint(struct paint paint, uintptr_t low, uintptr_t high)
{
    uintptr_t first = (low + 3) & ~(uintptr_t)3;
    return first + SCAN_INLINE_LIMIT < high ? scan_long_range(paint, first, high)
                                            : scan_short_range(paint, low, high);
}

bool scan_finds_paint_from_end(struct paint paint, uintptr_t low, uintptr_t high);

/* Whether scan_for_paint would find any. */
static inline bool scan_finds_paint(struct paint paint, uintptr_t low, uintptr_t high)
{
    return high - low > SCAN_INLINE_LIMIT ? scan_finds_paint_from_end(paint, low, high)
                                          : scan_short_range(paint, low, high);
}

bool scan_is_all_paint(struct paint paint, uintptr_t low, uintptr_t high);
