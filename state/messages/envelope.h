/* The sends and receives that are under way, filed by communicator, source and tag. Messages with
 * one envelope do not overtake each other, so each list here is a queue. Hold peers_lock. */
#pragma once

#include "base/hash_mix.h"
#include "base/macros.h"
#include "state/mpi_api.h"

struct envelope {
    uint64_t context; /* see pairing_context */
    int source, tag;  /* a world rank; either is a wildcard if receives were posted so */
    struct envelope *next_in_bucket;
    struct posted_receive *pending;  /* posted with this envelope */
    struct posted_receive *deferred; /* complete, and waiting for the first of `pending` */
    struct posted_receive *unpaired; /* they took such a message, whose record has not come */
    struct arrival *arrivals;        /* records of such messages, whose receives are not known */
    struct envelope *next;
};

struct envelope_table {
    struct envelope **buckets;
    unsigned bits;
    size_t count, sweep_at;
    struct envelope *all; /* new ones go to the front, so it can be walked while it grows */
};

extern struct envelope_table envelopes;

static inline struct envelope **envelope_bucket(uint64_t context, int source, int tag)
{
    uint64_t key = context + ((uint64_t)(uint32_t)source << 32 | (uint32_t)tag);
    return &envelopes.buckets[hash_slot(key, envelopes.bits)];
}

/* NULL if there is none. */
static ALWAYS_INLINE struct envelope *envelope_find(uint64_t context, int source, int tag)
{
    struct envelope *envelope = *envelope_bucket(context, source, tag);
    while (envelope && UNLIKELY(envelope->context != context || envelope->source != source ||
                                envelope->tag != tag))
        envelope = envelope->next_in_bucket;
    return envelope;
}

struct envelope *envelope_create(uint64_t context, int source, int tag);

static ALWAYS_INLINE struct envelope *envelope_of(uint64_t context, int source, int tag)
{
    struct envelope *envelope = envelope_find(context, source, tag);
    return LIKELY(envelope) ? envelope : envelope_create(context, source, tag);
}

void envelopes_sweep(void);

/* Empty envelopes are kept for the next message, until this finds that there are too many. Call it
 * only while holding no pointer to an envelope that may be empty. */
static inline void envelopes_trim(void)
{
    if (UNLIKELY(envelopes.count >= envelopes.sweep_at))
        envelopes_sweep();
}
