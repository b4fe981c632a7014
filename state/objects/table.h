/* The hash table from handles to records, for the files of this folder only. A freed handle keeps
 * its record until its value is reused, or until many more have been freed. Records are recycled
 * within their kind and never given back, so a stale pointer to one is always safe to read. That
 * rules out base/pool.h, which frees records and overwrites their first word. */
#pragma once

#include "base/lock.h"
#include "state/objects/object.h"

/* Guards the table and the spare records. All functions below need it held. */
extern struct lock table_lock;

struct object *table_lookup(enum object_kind kind, handle_value value);
void table_insert(struct object *object);
/* Also recycles the record, if nothing refers to it any more. */
void table_remove(struct object *object);
/* For two requests with one value, of which the old one is still pinned. */
void table_replace(struct object *old, struct object *new);

/* A new record is zeroed, and a recycled one is as it was left. NULL if memory ran out. */
struct object *table_allocate(enum object_kind kind, size_t size);
void table_recycle_if_unused(struct object *object);

static inline bool table_counts_pins(const struct object *object)
{
    return object && object->origin != ORIGIN_PREDEFINED;
}

/* object_pin, for a caller that has the lock. */
static inline void table_pin(struct object *object)
{
    if (table_counts_pins(object))
        object->pins++;
}

void table_visit(void (*visit)(struct object *, void *context), void *context);
