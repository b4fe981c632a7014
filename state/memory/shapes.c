#include "state/memory/shapes.h"

#include "base/hashing.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { NESTING_MAX = 32 };

struct known_type {
    const void *die;
    const struct shape *shape;
    UT_hash_handle hh;
};

static struct known_type *known_types;

static const struct shape *shape_of(Dwarf_Die *type, unsigned depth);

static struct shape *shape_new(enum shape_kind kind, size_t size, size_t member_count)
{
    struct shape *shape = calloc(1, sizeof *shape + member_count * sizeof shape->members[0]);
    if (shape) {
        shape->kind = kind;
        shape->size = size;
    }
    return shape;
}

static struct shape *scalar_new(enum shape_kind kind, size_t size, const char *name)
{
    struct shape *shape = shape_new(kind, size, 0);
    if (shape)
        shape->name = name ? name : "an unnamed type";
    return shape;
}

static const struct shape *array_new(size_t size, const struct shape *element)
{
    struct shape *shape = element ? shape_new(SHAPE_ARRAY, size, 0) : NULL;
    if (shape)
        shape->element = element;
    return shape;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : otherwise;
}

static const struct shape *shape_of_part(Dwarf_Die *die, unsigned depth)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_type, &attribute), &type)
               ? shape_of(&type, depth + 1)
               : NULL;
}

static const struct shape *read_base_type(Dwarf_Die *type, size_t size)
{
    Dwarf_Word encoding = number_of(type, DW_AT_encoding, 0);
    switch (encoding) {
    case DW_ATE_signed:
    case DW_ATE_unsigned: {
        struct shape *shape = scalar_new(SHAPE_INTEGER, size, dwarf_diename(type));
        if (shape)
            shape->signedness = encoding == DW_ATE_signed ? SIGN_SIGNED : SIGN_UNSIGNED;
        return shape;
    }
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char:
    case DW_ATE_boolean:
    case DW_ATE_UTF:
        return scalar_new(SHAPE_INTEGER, size, dwarf_diename(type));
    case DW_ATE_float:
        return scalar_new(SHAPE_REAL, size, dwarf_diename(type));
    case DW_ATE_complex_float: {
        struct shape *half = scalar_new(SHAPE_REAL, size / 2, dwarf_diename(type));
        const struct shape *whole = array_new(size, half);
        if (!whole)
            free(half);
        return whole;
    }
    default:
        return NULL;
    }
}

static bool is_placed_member(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
           !dwarf_hasattr(die, DW_AT_bit_size) &&
           number_of(die, DW_AT_data_member_location, SIZE_MAX) != SIZE_MAX;
}

/* gcc and clang each make max_align_t a struct, whose members nothing ever uses. */
static bool is_max_align(Dwarf_Die *type)
{
    Dwarf_Die member;
    const char *name = dwarf_child(type, &member) == 0 ? dwarf_diename(&member) : NULL;
    return name && strncmp(name, "__", 2) == 0 && strstr(name, "_max_align_");
}

static const struct shape *read_struct(Dwarf_Die *type, size_t size, unsigned depth)
{
    size_t count = 0;
    Dwarf_Die child;
    for (int end = dwarf_child(type, &child); !end; end = dwarf_siblingof(&child, &child))
        count += is_placed_member(&child);
    struct shape *shape = count ? shape_new(SHAPE_STRUCT, size, count) : NULL;
    if (!shape)
        return NULL;
    for (int end = dwarf_child(type, &child); !end; end = dwarf_siblingof(&child, &child)) {
        const struct shape *part = is_placed_member(&child) ? shape_of_part(&child, depth) : NULL;
        if (part)
            shape->members[shape->member_count++] =
                (struct member){number_of(&child, DW_AT_data_member_location, 0), part};
    }
    return shape;
}

static const struct shape *read_type(Dwarf_Die *type, unsigned depth)
{
    Dwarf_Word size;
    if (dwarf_hasattr(type, DW_AT_data_location) || dwarf_aggregate_size(type, &size) != 0 || !size)
        return NULL;
    switch (dwarf_tag(type)) {
    case DW_TAG_base_type:
        return read_base_type(type, size);
    case DW_TAG_enumeration_type:
        return scalar_new(SHAPE_INTEGER, size, "an enumeration");
    case DW_TAG_pointer_type:
        return scalar_new(SHAPE_INTEGER, size, "a pointer");
    case DW_TAG_array_type: {
        /* An array of char is raw storage, and __m128i holds integers of any width. */
        const struct shape *element = shape_of_part(type, depth);
        return !element || element->size == 1 || dwarf_hasattr(type, DW_AT_GNU_vector)
                   ? NULL
                   : array_new(size, element);
    }
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
        return is_max_align(type) ? NULL : read_struct(type, size, depth);
    default:
        return NULL;
    }
}

static const struct shape *shape_of(Dwarf_Die *type, unsigned depth)
{
    Dwarf_Die plain;
    if (depth > NESTING_MAX || dwarf_peel_type(type, &plain) != 0)
        return NULL;
    struct known_type *known;
    HASH_FIND_PTR(known_types, &plain.addr, known);
    if (known)
        return known->shape;
    known = malloc(sizeof *known);
    if (!known)
        return NULL;
    const struct shape *shape = read_type(&plain, depth);
    *known = (struct known_type){.die = plain.addr, .shape = shape};
    HASH_ADD_PTR(known_types, die, known);
    return shape;
}

const struct shape *shape_of_type(Dwarf_Die *type)
{
    return shape_of(type, 0);
}

static const struct member *member_at(const struct shape *shape, size_t offset)
{
    for (size_t i = 0; i < shape->member_count; i++)
        if (offset - shape->members[i].offset < shape->members[i].shape->size)
            return &shape->members[i];
    return NULL;
}

const struct shape *shape_array_at(const struct shape *shape, size_t offset)
{
    while (shape && shape->kind == SHAPE_STRUCT) {
        const struct member *member = member_at(shape, offset);
        shape = member ? member->shape : NULL;
        offset -= member ? member->offset : 0;
    }
    return shape && shape->kind == SHAPE_ARRAY ? shape : NULL;
}

const struct shape *shape_scalar_at(const struct shape *shape, size_t offset, size_t *start)
{
    *start = 0;
    while (shape && offset - *start < shape->size) {
        size_t inside = offset - *start;
        if (shape->kind == SHAPE_ARRAY) {
            shape = shape->element;
            *start += inside - inside % shape->size;
        } else if (shape->kind == SHAPE_STRUCT) {
            const struct member *member = member_at(shape, inside);
            shape = member ? member->shape : NULL;
            *start += member ? member->offset : 0;
        } else {
            return shape;
        }
    }
    return NULL;
}
