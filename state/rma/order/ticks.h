/* A vector clock's value. Up to CLOCK_MAX_SLOTS ranks each have a slot of their own. Beyond that
 * ranks share slots, which can only make accesses look ordered, and never the reverse. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { CLOCK_MAX_SLOTS = 32 };

/* The time of something that has not happened yet. */
#define TICK_NEVER UINT64_MAX
/* The end of a write in an epoch of MPI_Win_start, which its origin cannot know. */
#define TICK_AT_TARGETS_WAIT (TICK_NEVER - 1)

struct ticks {
    uint64_t of[CLOCK_MAX_SLOTS];
};

static inline unsigned ticks_slot(int world_rank)
{
    return (unsigned)world_rank % CLOCK_MAX_SLOTS;
}

/* Raises `ticks` to at least `other`. True if that changed it. */
static inline bool ticks_join(uint64_t *ticks, const uint64_t *other, unsigned slot_count)
{
    bool has_changed = false;
    for (unsigned slot = 0; slot < slot_count; slot++) {
        if (other[slot] > ticks[slot]) {
            ticks[slot] = other[slot];
            has_changed = true;
        }
    }
    return has_changed;
}
