/* Order that passes through window memory: flags, locks built from atomics, and window locks.
 *
 * Which write a read saw cannot be known without serialising the program. So any release on a
 * channel is taken to come before any acquire on it, and only each rank's last release and first
 * acquire are kept. That can hide a race but cannot invent one, and does not depend on timing. */
#pragma once

#include "base/hash_mix.h"
#include "state/rma/order/ticks.h"

#include <stddef.h>

/* Channels are hashed, and a collision only adds order. */
typedef uint16_t handoff_channel;

enum {
    /* Released by every send, and acquired by a receive whose sender's clock is unknown. */
    CHANNEL_MESSAGES,
    CHANNEL_FIRST_HASHED,
};

enum channel_kind {
    CHANNEL_ANY_WORD,  /* small writes anywhere in a target */
    CHANNEL_UNWATCHED, /* only acquired, for those writes: the target's loads are not seen */
    CHANNEL_BULK,      /* larger accumulates anywhere in a target */
    CHANNEL_STORED,    /* a target may have stored a flag in its own window */
    CHANNEL_POLLED,    /* only acquired: the target has called MPI_Win_sync */
    CHANNEL_EXCLUSIVE, /* the end of an exclusive lock on a target */
    CHANNEL_SHARED,    /* the end of a shared lock on a target */
    CHANNEL_ANY_EXCLUSIVE,
    CHANNEL_LOCK_ALL,
    CHANNEL_SHARED_MEMORY, /* MPI_Win_sync on a shared window */
    CHANNEL_RECEIVED,      /* a rank has received, which ends a synchronous send */
    CHANNEL_OUTSIDE,       /* any contact with ranks outside a circle, who may pass order on */
    CHANNEL_WORD,          /* small writes to one 8-byte word of a target */
};

/* Each kind has channels of its own, and neighbouring targets or words never share one. */
enum {
    CHANNELS_OF_A_KIND = 128,
    CHANNELS_OF_WORDS = 1024,
    CHANNEL_COUNT = CHANNEL_FIRST_HASHED + CHANNEL_WORD * CHANNELS_OF_A_KIND + CHANNELS_OF_WORDS,
};

static inline handoff_channel channel_of(uint64_t owner_id, enum channel_kind kind, int target,
                                         int64_t word)
{
    unsigned first = CHANNEL_FIRST_HASHED + kind * CHANNELS_OF_A_KIND;
    if (kind != CHANNEL_WORD)
        return first + (hash_slot(owner_id, 32) + (uint64_t)target) % CHANNELS_OF_A_KIND;
    uint64_t start = hash_slot(owner_id + (uint64_t)target, 10);
    return first + (start + (uint64_t)word) % CHANNELS_OF_WORDS;
}

/* This rank's side. These need rma_lock. */
void handoff_release(handoff_channel released);
void handoff_acquire(handoff_channel acquired);
/* Every message releases, and few acquire; so here it is the acquire that counts as a use. */
void handoff_release_to_message(handoff_channel released);
void handoff_acquire_from_message(handoff_channel acquired);
/* Since handoff_forget: may this rank have had a part in order that the clock does not show? */
bool handoff_is_in_use(void);
/* After all ranks have met. */
void handoff_forget(void);

/* See unseen.h. */
enum unseen_order {
    UNSEEN_POLLING = 1,       /* a rank seems to wait in a loop */
    UNSEEN_FLAGS = 2,         /* a small write may have set a flag */
    UNSEEN_SHARED_MEMORY = 4, /* the language's atomics and locks may order anything */
    UNSEEN_SHARED_WINDOW = 8, /* there is one, but it was not queried */
};

/* What several ranks have released and acquired. */
struct handoffs {
    unsigned slot_count, count;
    uint16_t place[CHANNEL_COUNT]; /* of each channel in `words`, counted from 1 */
    uint64_t *words;               /* an entry for each channel in use */
    unsigned unseen;               /* a set of enum unseen_order */
    bool is_incomplete;            /* memory ran out */
};

void handoffs_init(struct handoffs *handoffs, unsigned slot_count);
void handoffs_free(struct handoffs *handoffs);
size_t handoffs_word_count(const struct handoffs *handoffs);
/* Adds another set's words. */
void handoffs_join(struct handoffs *handoffs, const uint64_t *words, size_t word_count);

/* Adds this rank's side. Needs rma_lock. Unless `outside` is CHANNEL_MESSAGES, all its handoffs
 * also count for that channel, since ranks that take no part may be at their other ends. */
void handoffs_add_own(struct handoffs *handoffs, handoff_channel outside);

/* Raises a view to everything that it may follow, through any chain of handoffs. With
 * `assumes_polling`, a rank whose loads are not seen acquires every small write to its window. */
void handoffs_widen(const struct handoffs *handoffs, bool assumes_polling, uint64_t *view);
/* Does the view follow an acquire on this channel? */
bool handoffs_follows(const struct handoffs *handoffs, const uint64_t *view,
                      handoff_channel acquired);
