/* Fills new memory with a pattern, the paint, by which unwritten data is recognised. */
#pragma once

#include "state/memory/heap.h"

#include <string.h>

enum { PAINT_INLINE_LIMIT = 64, PAINT_BUDGETED_MIN = 32 << 10 };

/* The two words of struct paint. */
extern uint64_t paint_pair __attribute__((visibility("hidden")));

struct paint paint_choose(void);

void paint_range(char *start, size_t size);

/* `start` is a multiple of 8, and the allocator rounds sizes up to one. */
static inline void paint_small_block(char *start, size_t size)
{
    typedef uint64_t two_pairs __attribute__((vector_size(16)));
    two_pairs pairs = {paint_pair, paint_pair};
    size = (size + 7) & ~(size_t)7;
    if (size > PAINT_INLINE_LIMIT) {
        paint_range(start, size);
    } else if (size >= 16) {
        memcpy(start, &pairs, 16);
        memcpy(start + size - 16, &pairs, 16);
        if (size > 32) {
            memcpy(start + 16, &pairs, 16);
            memcpy(start + size - 32, &pairs, 16);
        }
    } else if (size) {
        memcpy(start, &pairs, 8);
    }
}

/* Paints a block between two offsets, except for zeros that the kernel has just supplied: a program
 * may count on those. Sets the block's `has_fresh_pages` and `unwritten_from`. */
void paint_block(struct block *block, size_t from, size_t to);
/* Whether any page of the range is not in memory. */
bool paint_finds_absent_page(const char *start, const char *end);
/* As in struct allocator_link. */
void paint_used_stack(size_t bytes);
/* MPI uses blocks from this site, so they are worth painting. */
void paint_credit_site(heap_site site, size_t bytes);
