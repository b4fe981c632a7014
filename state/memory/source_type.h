/* Types and variables as the source declares them, from debug information. A type is reduced to
 * which scalar lies at which offset, and is never freed. libdw must be locked to read one. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stddef.h>

enum source_kind { TYPE_INTEGER, TYPE_REAL, TYPE_ARRAY, TYPE_STRUCT };

enum signedness { SIGN_EITHER, SIGN_SIGNED, SIGN_UNSIGNED };

enum { VALUE_MASK_MAX = 4096 };

struct source_type {
    enum source_kind kind;
    enum signedness signedness;
    size_t size;
    const char *name; /* of a scalar */
    bool is_pointer;
    const struct source_type *element; /* of an array */
    /* Of a small struct, with --record: 0 for each byte of padding or of a pointer, and else all
     * ones. NULL if it has no such byte, or we cannot tell. */
    const unsigned char *value_mask;
    size_t member_count;
    struct member {
        size_t offset;
        const struct source_type *type;
        const char *name; /* NULL for a base class */
    } members[];
};

/* NULL for a type that may hold anything, such as an array of char or a union. */
const struct source_type *source_type_of(Dwarf_Die *type);

/* Without any dimensions. Accepts NULL. */
static inline const struct source_type *type_element(const struct source_type *type)
{
    while (type && type->kind == TYPE_ARRAY)
        type = type->element;
    return type;
}

/* Whether it has one kind of scalar throughout, or is NULL. */
static inline bool type_is_uniform(const struct source_type *type)
{
    type = type_element(type);
    return !type || type->kind != TYPE_STRUCT;
}

/* The outermost array that holds this byte, or NULL. */
const struct source_type *type_array_at(const struct source_type *type, size_t offset);

/* The scalar that holds this byte, and the offset of its start. NULL if anything may be there. */
const struct source_type *type_scalar_at(const struct source_type *type, size_t offset,
                                         size_t *start);

struct variable {
    const char *name;
    size_t size;
    const struct source_type *type; /* NULL if it may hold anything */
    int line;                       /* of its declaration, or 0 */
};

/* False unless it has a fixed size, and its data lies at its location. */
bool variable_read(Dwarf_Die *die, struct variable *variable);

/* The DW_AT_type of a debug entry, without typedefs and qualifiers. `type` may be `die`. */
bool die_type(Dwarf_Die *die, Dwarf_Die *type);
