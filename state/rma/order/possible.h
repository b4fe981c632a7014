/* Possible order: order that may pass through window memory, by flags, by locks built from atomics
 * and by window locks. No clock can travel that way, and which write a read saw cannot be known
 * without serialising the program. So any release of a sync object is taken to come before any
 * acquire of it, and only each rank's last release and first acquire are kept. That can hide a race
 * but cannot invent one, and does not depend on timing. Everything here needs order_lock. */
#pragma once

#include "base/hash_mix.h"
#include "base/vector.h"
#include "state/order/encoding.h"

/* Sync objects are numbered by a hash, and a collision only adds order. */
typedef uint16_t sync_object;

/* Released by every send, and acquired by a receive whose sender's clock is unknown. */
enum { ANY_MESSAGE = 0 };

enum sync_object_kind {
    SYNC_OBJECT_ANY_WORD,  /* small writes anywhere in a target */
    SYNC_OBJECT_UNWATCHED, /* only acquired, for those writes: the target's loads are not seen */
    SYNC_OBJECT_BULK,      /* larger accumulates anywhere in a target */
    SYNC_OBJECT_STORED,    /* a target may have stored a flag in its own window */
    SYNC_OBJECT_POLLED,    /* only acquired: the target has called MPI_Win_sync */
    SYNC_OBJECT_EXCLUSIVE, /* the end of an exclusive lock on a target */
    SYNC_OBJECT_SHARED,    /* the end of a shared lock on a target */
    SYNC_OBJECT_ANY_EXCLUSIVE,
    SYNC_OBJECT_LOCK_ALL,
    SYNC_OBJECT_SHARED_MEMORY, /* MPI_Win_sync on a shared window */
    SYNC_OBJECT_RECEIVED,      /* a rank has received, which ends a synchronous send */
    SYNC_OBJECT_OUTSIDE, /* contact with ranks outside a window group, who may pass order on */
    SYNC_OBJECT_WORD,    /* small writes to one 8-byte word of a target */
};

/* Each kind has numbers of its own, and neighbouring targets or words never share one. */
enum {
    OBJECTS_OF_A_KIND = 128,
    OBJECTS_OF_WORDS = 1024,
    SYNC_OBJECT_COUNT = 1 + SYNC_OBJECT_WORD * OBJECTS_OF_A_KIND + OBJECTS_OF_WORDS,
};

static inline sync_object sync_object_of(uint64_t owner_id, enum sync_object_kind kind, int target,
                                         int64_t word)
{
    unsigned first = 1 + kind * OBJECTS_OF_A_KIND;
    if (kind != SYNC_OBJECT_WORD)
        return first + (hash_slot(owner_id, 32) + (uint64_t)target) % OBJECTS_OF_A_KIND;
    return first + (hash_slot(owner_id + (uint64_t)target, 10) + (uint64_t)word) % OBJECTS_OF_WORDS;
}

/* This rank's side. */
void possible_release(sync_object released);
void possible_acquire(sync_object acquired);
/* Every message releases, and few acquire; so for messages it is the acquire that is a use. */
void possible_release_by_message(sync_object released);
void possible_acquire_by_message(sync_object acquired);
/* An acquire that lasts, as that of a lock does: it is made anew by each possible_forget until it
 * is let go. These nest. */
void possible_hold(sync_object acquired);
void possible_let_go(sync_object acquired);
/* Takes the releases since a time as made now. */
void possible_postpone_releases(uint64_t since);
/* After a barrier among all ranks that this one shares windows with. */
void possible_forget(void);

/* Since possible_forget: whether this rank may have had a part in order that clocks do not show. */
extern bool possible_order_is_in_use;
/* Whether it may have heard from another rank, in any way, since its only window was made. */
extern bool has_heard_from_others;

enum sync_clock {
    RELEASERS_KNEW, /* of other ranks */
    RELEASED_AT,    /* each rank's last release */
    ACQUIRED_AT,    /* each rank's first acquire, counted back from CLOCK_END_OF_TIME */
    SYNC_CLOCK_COUNT,
};

struct sync_clocks {
    sync_object number;
    struct clock *of[SYNC_CLOCK_COUNT];
};

/* What several ranks have released and acquired. It starts as zeros. */
struct possible_order {
    VECTOR(struct sync_clocks) objects;
    uint16_t place[SYNC_OBJECT_COUNT]; /* in `objects`, counted from 1 */
    unsigned unseen;                   /* a set of enum unseen_order */
    bool has_used_rounding;            /* an acquire was followed only by a rounded time */
};

void possible_order_free(struct possible_order *order);
/* Adds this rank's side. Unless `outside` is ANY_MESSAGE, all its releases and acquires also count
 * for that object, since ranks that take no part may be at their other ends. */
void possible_order_add_own(struct possible_order *order, sync_object outside);
void possible_order_write(const struct possible_order *order, struct byte_buffer *into);
void possible_order_add(struct possible_order *order, const void *bytes, size_t size);

/* Raises a clock to everything that it may follow, through any chain of sync objects. With
 * `assumes_polling`, a rank whose loads are not seen acquires every small write to its window. */
void possible_order_widen(struct possible_order *order, bool assumes_polling, struct clock **clock);
/* Whether the clock follows an acquire of the object. */
bool possible_order_follows(struct possible_order *order, const struct clock *clock,
                            sync_object acquired);
