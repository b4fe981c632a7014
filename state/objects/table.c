#include "state/objects/table.h"

#include "base/macros.h"

#include <stdlib.h>

enum { INITIAL_BUCKET_BITS = 11 };

struct lock table_lock = {.may_favour = true};

static struct object *initial_buckets[1 << INITIAL_BUCKET_BITS];
static struct object **buckets = initial_buckets;
static unsigned bucket_bits = INITIAL_BUCKET_BITS;
static size_t entry_count;
_Atomic(struct object *) recent_objects[1 << RECENT_OBJECT_BITS];
static struct object *free_lists[OBJECT_KIND_COUNT];

struct object *table_lookup(enum object_kind kind, handle_value value)
{
    struct object *object = buckets[hash_slot(value, bucket_bits)];
    while (object && (object->value != value || object->kind != kind))
        object = object->next_in_bucket;
    return object;
}

static _Atomic(struct object *) *recent_slot(handle_value value)
{
    return &recent_objects[hash_slot(value, RECENT_OBJECT_BITS)];
}

NOINLINE struct object *object_find_in_table(enum object_kind kind, handle_value value)
{
    lock_acquire(&table_lock);
    struct object *object = table_lookup(kind, value);
    if (object && kind != OBJECT_REQUEST)
        atomic_store_explicit(recent_slot(value), object, memory_order_release);
    lock_release(&table_lock);
    return object;
}

void table_recycle_if_unused(struct object *object)
{
    if (object->is_disposed && !object->is_in_table) {
        object->next_in_bucket = free_lists[object->kind];
        free_lists[object->kind] = object;
    }
}

static struct object **link_to(const struct object *object)
{
    struct object **link = &buckets[hash_slot(object->value, bucket_bits)];
    while (*link != object)
        link = &(*link)->next_in_bucket;
    return link;
}

void table_remove(struct object *object)
{
    *link_to(object) = object->next_in_bucket;
    entry_count--;
    object->is_in_table = false;

    _Atomic(struct object *) *slot = recent_slot(object->value);
    if (PEEK(*slot) == object)
        atomic_store_explicit(slot, NULL, memory_order_release);
    table_recycle_if_unused(object);
}

void table_replace(struct object *old, struct object *new)
{
    *link_to(old) = new;
    new->next_in_bucket = old->next_in_bucket;
    old->is_in_table = false;
    new->is_in_table = true;
}

void table_visit(void (*visit)(struct object *, void *context), void *context)
{
    for (size_t slot = 0; slot < (size_t)1 << bucket_bits; slot++) {
        for (struct object *object = buckets[slot], *next; object; object = next) {
            next = object->next_in_bucket;
            visit(object, context);
        }
    }
}

static void forget_if_freed(struct object *object, void *unused)
{
    (void)unused;
    if (object->copies == 0 && !object->is_quarantined)
        table_remove(object);
}

static void move_to_larger(struct object *object, void *larger)
{
    struct object **bucket = (struct object **)larger + hash_slot(object->value, bucket_bits + 1);
    object->next_in_bucket = *bucket;
    *bucket = object;
}

/* Drops the records of freed handles, or else doubles the table. Either leaves it at most half
 * full, so the walk is rare. */
static COLD void make_room(void)
{
    table_visit(forget_if_freed, NULL);
    if (entry_count < (size_t)1 << (bucket_bits - 1))
        return;
    struct object **larger = calloc((size_t)2 << bucket_bits, sizeof(struct object *));
    if (!larger)
        return;
    table_visit(move_to_larger, larger);
    if (buckets != initial_buckets)
        free(buckets);
    buckets = larger;
    bucket_bits++;
}

void table_insert(struct object *object)
{
    if (UNLIKELY(entry_count == (size_t)1 << bucket_bits))
        make_room();
    struct object **bucket = &buckets[hash_slot(object->value, bucket_bits)];
    object->next_in_bucket = *bucket;
    *bucket = object;
    object->is_in_table = true;
    entry_count++;
}

struct object *table_allocate(enum object_kind kind, size_t size)
{
    struct object *object = free_lists[kind];
    if (UNLIKELY(!object))
        return calloc(1, size);
    free_lists[kind] = object->next_in_bucket;
    return object;
}
