#include "state/order/past.h"

#include "base/hash_mix.h"
#include "base/pool.h"

#include <sys/param.h>

enum { OBJECT_BITS = 14 };

static struct sync_object {
    _Atomic(struct past *) past;
    atomic_bool is_locked;
} objects[1 << OBJECT_BITS];

static struct pool spare;

/* Stands in when memory runs out. It is never freed. */
static struct past everything = {INT32_MAX, &clock_everything, &clock_everything};

void past_release(struct past *past)
{
    if (!past || atomic_fetch_sub_explicit(&past->references, 1, memory_order_acq_rel) != 1)
        return;
    lock_acquire(&order_lock);
    clock_release(past->known);
    clock_release(past->firm);
    pool_give(&spare, past);
    lock_release(&order_lock);
}

static bool includes(const struct past *past, const struct past *other,
                     enum order_strength strength)
{
    return !other || past == other ||
           (past && clock_covers(past->known, other->known) &&
            (strength == ORDER_LOOSE || clock_covers(past->firm, other->firm)));
}

/* Needs order_lock. */
static struct past *copy_of(const struct past *past)
{
    struct past *copy = pool_take(&spare, sizeof *copy);
    if (copy)
        *copy = (struct past){1, clock_retain(past ? past->known : NULL),
                              clock_retain(past ? past->firm : NULL)};
    return copy;
}

static void replace(struct past **past, struct past *by)
{
    past_release(*past);
    *past = by ? by : past_retain(&everything);
}

bool past_join(struct past **past, struct past *other, enum order_strength strength)
{
    if (includes(*past, other, strength))
        return false;
    if (strength == ORDER_FIRM && includes(other, *past, ORDER_FIRM)) {
        replace(past, past_retain(other));
        return true;
    }
    lock_acquire(&order_lock);
    struct past *joined = copy_of(*past);
    if (joined)
        clock_join(&joined->known, clock_runs(other->known));
    if (joined && strength == ORDER_FIRM)
        clock_join(&joined->firm, clock_runs(other->firm));
    lock_release(&order_lock);
    replace(past, joined);
    return true;
}

void past_add(struct past **past, const struct stamp *stamps, size_t count)
{
    lock_acquire(&order_lock);
    struct past *later = copy_of(*past);
    for (size_t i = 0; later && i < count; i++) {
        clock_add(&later->known, stamps[i]);
        clock_add(&later->firm, stamps[i]);
    }
    lock_release(&order_lock);
    replace(past, later);
}

static struct past *open_object(struct sync_object *object)
{
    while (atomic_exchange_explicit(&object->is_locked, true, memory_order_acquire))
        sched_yield();
    return PEEK(object->past);
}

static void close_object(struct sync_object *object)
{
    atomic_store_explicit(&object->is_locked, false, memory_order_release);
}

void past_give(uint64_t key, struct past *past)
{
    struct sync_object *object = &objects[hash_slot(key, OBJECT_BITS)];
    if (!past || past == PEEK(object->past))
        return;
    struct past *held = open_object(object);
    if (past_join(&held, past, ORDER_FIRM))
        POKE(object->past, held);
    close_object(object);
}

/* The program's own synchronisation has made the giver's store visible. */
bool past_take(struct past **past, uint64_t key, enum order_strength strength)
{
    struct sync_object *object = &objects[hash_slot(key, OBJECT_BITS)];
    struct past *held = PEEK(object->past);
    if (!held || held == *past)
        return false;
    bool is_news = past_join(past, open_object(object), strength);
    close_object(object);
    return is_news;
}
