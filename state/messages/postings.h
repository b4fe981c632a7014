/* For each recent message from one peer, the position in the history at which its receive was
 * posted. The zero-buffer simulation lets the sender go on once this rank has got there. A message
 * leaves the table when that has happened, or when it has stayed unreceived for long. Hold
 * peers_lock. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stdint.h>

struct arrival;

/* Starts as {0}. Messages are numbered from 1. */
struct postings {
    uint64_t dropped, count; /* it holds the messages after the first, up to the second */
    uint64_t capacity;       /* a power of 2 */
    uint64_t *slots;         /* a position, or an arrival that is not paired yet */
    uint64_t latest_paired;
    /* Of the messages that were paired after they had left, and whose postings may lie ahead. */
    uint64_t lowest_late, latest_late_posting;
};

#define POSTINGS_UNPAIRED (UINT64_C(1) << 63)

static inline uint64_t *postings_slot(const struct postings *postings, uint64_t message)
{
    return &postings->slots[message & (postings->capacity - 1)];
}

/* NULL if the slot holds a position. */
static inline struct arrival *postings_arrival(uint64_t slot)
{
    return slot & POSTINGS_UNPAIRED ? (void *)(uintptr_t)(slot - POSTINGS_UNPAIRED) : NULL;
}

void postings_make_room(struct postings *postings, uint64_t simulated);
void postings_set_late(struct postings *postings, uint64_t message, uint64_t position,
                       uint64_t simulated);

/* Adds the peer's next message. `simulated` is the position that the simulation has reached. */
static inline void postings_add(struct postings *postings, const struct arrival *arrival,
                                uint64_t simulated)
{
    if (UNLIKELY(postings->count - postings->dropped == postings->capacity))
        postings_make_room(postings, simulated);
    *postings_slot(postings, ++postings->count) = (uintptr_t)arrival + POSTINGS_UNPAIRED;
}

/* Call it before the message's arrival is freed. A position of 0 holds nobody up. */
static ALWAYS_INLINE void postings_set(struct postings *postings, uint64_t message,
                                       uint64_t position, uint64_t simulated)
{
    if (UNLIKELY(message <= postings->dropped)) {
        postings_set_late(postings, message, position, simulated);
        return;
    }
    *postings_slot(postings, message) = position;
    postings->latest_paired = message;
}

/* Drops the oldest messages, as far as it can. With `is_final`, no unpaired one is kept. */
void postings_trim(struct postings *postings, uint64_t simulated, bool is_final);

/* Whether a message that has left the table is paired with a receive whose posting lies ahead. */
static inline bool postings_has_late(const struct postings *postings, uint64_t simulated)
{
    return postings->latest_late_posting > simulated;
}
