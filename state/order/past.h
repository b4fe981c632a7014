/* What a point in one of this process's threads is known to follow. A past never changes and is
 * shared by reference count, so handing one on takes no lock. NULL is the empty past.
 *
 * These functions take order_lock themselves, but only to make or free a past. */
#pragma once

#include "state/order/actor.h"

struct past {
    atomic_uint references;
    struct clock *known; /* through any synchronisation */
    struct clock *firm;  /* through that which would order the same way in any run */
};

/* A lock hands on order too, since a flag under it may be what a thread waited for. But another run
 * may take the lock the other way round. */
enum order_strength { ORDER_LOOSE, ORDER_FIRM };

static inline struct past *past_retain(struct past *past)
{
    if (past)
        atomic_fetch_add_explicit(&past->references, 1, memory_order_relaxed);
    return past;
}

void past_release(struct past *past);

/* Replaces the caller's reference by one to a past that includes `other`. False if it is no news.
 */
bool past_join(struct past **past, struct past *other, enum order_strength strength);
void past_add(struct past **past, const struct stamp *stamps, size_t count);

/* A sync object is named by a key, such as its address. There is a fixed number of them, so keys
 * may share one, which can only add order. */
void past_give(uint64_t key, struct past *past);
bool past_take(struct past **past, uint64_t key, enum order_strength strength);
