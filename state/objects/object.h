/* What is known of the object behind a handle. Each kind's own record starts with this. */
#pragma once

#include "base/hash_mix.h"
#include "base/macros.h"
#include "state/function.h"
#include "state/mpi_api.h"
#include "symbols/stack.h"

#include <stdatomic.h>

enum object_origin {
    ORIGIN_PROGRAM,    /* made by a call that we saw */
    ORIGIN_PREDEFINED, /* a constant, or owned by the library */
    ORIGIN_UNSEEN,     /* real, but made where we could not see it */
};

struct object {
    handle_value value;
    enum object_kind kind;
    enum object_origin origin;
    atomic_uint copies; /* frees still owed, since MPI may return one value many times; or 0 */
    unsigned pins;      /* references to this record; guarded by the table's lock */
    const char *name;   /* of a predefined handle, else NULL */
    const struct function *creator, *destroyer;
    const struct stack *created_at, *freed_at;
    bool has_attributes;    /* so freeing it may run callbacks; of a keyval: it was used for one */
    atomic_bool was_shared; /* MPI handed out its value more than once */
    bool has_recent_uses; /* those under this record's address are its own; guarded by their lock */
    bool is_unfinished;   /* the nonblocking call that makes it has not completed */
    bool is_being_freed;
    atomic_bool is_quarantined; /* freed, and the library cannot have reused its value */
    bool is_in_table;
    bool is_disposed;
    bool is_leak_reported;
    uint8_t subject;    /* of a keyval or error handler: the enum object_kind that it is for */
    uint32_t heap_size; /* of the library's object, where the quarantine needs it */
    struct object *next_in_bucket;
};

enum { RECENT_OBJECT_BITS = 10 };

/* A cache in front of the table of handles, which can be read without its lock. */
extern _Atomic(struct object *) recent_objects[1 << RECENT_OBJECT_BITS];

struct object *object_find_in_table(enum object_kind kind, handle_value value);

/* The record of this handle, freed or not; NULL if there is none. */
static ALWAYS_INLINE struct object *object_find(enum object_kind kind, handle_value value)
{
    struct object *object = atomic_load_explicit(
        &recent_objects[hash_slot(value, RECENT_OBJECT_BITS)], memory_order_acquire);
    return LIKELY(object && object->value == value && object->kind == kind)
               ? object
               : object_find_in_table(kind, value);
}

/* Like object_find, but NULL if it was freed. */
static ALWAYS_INLINE struct object *object_find_live(enum object_kind kind, handle_value value)
{
    struct object *object = object_find(kind, value);
    return object && PEEK(object->copies) > 0 ? object : NULL;
}

/* Keeps the record, and not the MPI object, past the program's free. Accepts NULL. The opposite is
 * in interpose/objects/lifetime.h, since the last reference ends other modules' records too. */
void object_pin(struct object *object);
