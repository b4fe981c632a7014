/* Whether the type of a variable, or of a pointer, can be what a datatype says. */
#pragma once

#include "state/memory/pointee.h"
#include "state/memory/storage.h"

/* From the mildest up. */
enum misfit {
    MISFIT_NONE,
    MISFIT_SIGN,
    MISFIT_PLACE, /* it starts inside a scalar, or covers a lone char, or runs from padding into one
                   */
    MISFIT_KIND,  /* in size, or in being floating-point */
};

struct type_conflict {
    enum misfit misfit;
    uintptr_t address;
    const struct basic_type *basic;
    const struct shape *declared;
    intptr_t shift;                /* of the element from the start of the declared scalar */
    const struct pointee *pointee; /* NULL if the variable itself is declared so */
    struct storage storage;
    bool
        may_be_pool; /* there is no source to tell whether the array is meant to hold other types */
};

/* Only this is certain to deliver wrong values. */
static inline bool type_conflict_is_error(const struct type_conflict *conflict)
{
    return conflict->misfit == MISFIT_KIND && !conflict->pointee && !conflict->may_be_pool;
}

/* These replace `conflict` with any worse one that they find. `storage` is any usable one. */
void types_compare_with_variables(struct call *call, struct region region,
                                  const struct storage *storage, struct type_conflict *conflict);
/* `storage` holds all of the buffer, and has no declared type. */
void types_compare_with_pointer(struct call *call, const struct buffer *buffer,
                                struct region region, const struct storage *storage,
                                struct type_conflict *conflict);

/* Drops a conflict with an array that the program carves up into other types, as a pool or a work
 * array. `described` is the call that was given the buffer. */
void types_excuse_pool(struct call *described, const struct buffer *buffer,
                       struct type_conflict *conflict);
