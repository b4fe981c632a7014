/* A declared type, reduced to which scalar lies at which offset. Shapes last for good. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stddef.h>

enum shape_kind { SHAPE_INTEGER, SHAPE_REAL, SHAPE_ARRAY, SHAPE_STRUCT };

enum signedness { SIGN_EITHER, SIGN_SIGNED, SIGN_UNSIGNED };

struct shape {
    enum shape_kind kind;
    enum signedness signedness;
    size_t size;
    const char *name;            /* of a scalar */
    const struct shape *element; /* of an array */
    size_t member_count;
    struct member {
        size_t offset;
        const struct shape *shape;
    } members[];
};

/* NULL for a type that may hold anything, such as an array of char or a union. libdw must be
 * locked. */
const struct shape *shape_of_type(Dwarf_Die *type);

/* Whether it has one kind of scalar throughout, or is NULL. */
static inline bool shape_is_uniform(const struct shape *shape)
{
    while (shape && shape->kind == SHAPE_ARRAY)
        shape = shape->element;
    return !shape || shape->kind != SHAPE_STRUCT;
}

/* The outermost array that holds this byte, or NULL. */
const struct shape *shape_array_at(const struct shape *shape, size_t offset);

/* The scalar that holds this byte, and the offset of its start. NULL if anything may be there. */
const struct shape *shape_scalar_at(const struct shape *shape, size_t offset, size_t *start);
