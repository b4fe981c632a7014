#include "state/memory/source_type.h"

#include "base/hashing.h"
#include "base/names.h"
#include "base/options.h"
#include "symbols/die_index.h"

#include <dwarf.h>
#include <stdlib.h>

enum { NESTING_MAX = 32 };

struct known_type {
    const void *die;
    const struct source_type *type;
    UT_hash_handle hh;
};

static struct known_type *known_types;

static const struct source_type *type_of(Dwarf_Die *type, unsigned depth);

static struct source_type *type_new(const struct source_type *head, size_t member_count)
{
    struct source_type *declared =
        malloc(sizeof *declared + member_count * sizeof declared->members[0]);
    if (declared)
        *declared = *head;
    return declared;
}

static struct source_type *scalar_new(enum source_kind kind, enum signedness sign, size_t size,
                                      const char *name)
{
    return type_new(&(struct source_type){kind, sign, size, .name = name ?: "an unnamed type"}, 0);
}

static const struct source_type *array_new(size_t size, const struct source_type *element)
{
    return element
               ? type_new(&(struct source_type){TYPE_ARRAY, .size = size, .element = element}, 0)
               : NULL;
}

/* 0 if the size varies, or if the data lies behind a descriptor. */
static size_t fixed_size(Dwarf_Die *type)
{
    Dwarf_Word size;
    return dwarf_hasattr(type, DW_AT_data_location) || dwarf_aggregate_size(type, &size) ? 0 : size;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : otherwise;
}

static const struct source_type *type_of_part(Dwarf_Die *die, unsigned depth)
{
    Dwarf_Die type;
    return die_type(die, &type) ? type_of(&type, depth + 1) : NULL;
}

static const struct source_type *read_base_type(Dwarf_Die *type, size_t size)
{
    switch (number_of(type, DW_AT_encoding, 0)) {
    case DW_ATE_signed:
        return scalar_new(TYPE_INTEGER, SIGN_SIGNED, size, dwarf_diename(type));
    case DW_ATE_unsigned:
        return scalar_new(TYPE_INTEGER, SIGN_UNSIGNED, size, dwarf_diename(type));
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char:
    case DW_ATE_boolean:
    case DW_ATE_UTF:
        return scalar_new(TYPE_INTEGER, SIGN_EITHER, size, dwarf_diename(type));
    case DW_ATE_float:
        return scalar_new(TYPE_REAL, SIGN_EITHER, size, dwarf_diename(type));
    case DW_ATE_complex_float: {
        struct source_type *half =
            scalar_new(TYPE_REAL, SIGN_EITHER, size / 2, dwarf_diename(type));
        const struct source_type *whole = array_new(size, half);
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
    return name && text_starts_with(name, "__") && strstr(name, "_max_align_");
}

/* False for a member whose bytes we cannot tell, such as a bit field. */
static bool mask_member(unsigned char *mask, size_t size, Dwarf_Die *member, unsigned depth)
{
    Dwarf_Die type;
    size_t offset = number_of(member, DW_AT_data_member_location, 0);
    size_t bytes = is_placed_member(member) && die_type(member, &type) ? fixed_size(&type) : 0;
    if (!bytes || offset > size || bytes > size - offset)
        return false;
    const struct source_type *part = type_element(type_of_part(member, depth));
    for (size_t at = 0; at < bytes && !(part && part->is_pointer); at++)
        mask[offset + at] |= part && part->value_mask ? part->value_mask[at % part->size] : 0xff;
    return true;
}

static const unsigned char *read_value_mask(Dwarf_Die *type, size_t size, unsigned depth)
{
    unsigned char *mask = size <= VALUE_MASK_MAX ? calloc(size, 1) : NULL;
    bool is_known = mask;
    Dwarf_Die child;
    EACH_CHILD (child, type) {
        int tag = dwarf_tag(&child);
        if (is_known && !dwarf_hasattr(&child, DW_AT_declaration) &&
            (tag == DW_TAG_member || tag == DW_TAG_inheritance || tag == DW_TAG_variant_part))
            is_known = mask_member(mask, size, &child, depth);
    }
    if (is_known && memchr(mask, 0, size))
        return mask;
    free(mask);
    return NULL;
}

static const struct source_type *read_struct(Dwarf_Die *type, size_t size, unsigned depth)
{
    size_t count = 0;
    Dwarf_Die child;
    EACH_CHILD (child, type)
        count += is_placed_member(&child);
    struct source_type *declared =
        count ? type_new(&(struct source_type){TYPE_STRUCT, .size = size}, count) : NULL;
    if (!declared)
        return NULL;
    EACH_CHILD (child, type) {
        const struct source_type *part =
            is_placed_member(&child) ? type_of_part(&child, depth) : NULL;
        if (part)
            declared->members[declared->member_count++] = (struct member){
                number_of(&child, DW_AT_data_member_location, 0), part, dwarf_diename(&child)};
    }
    if (options.record)
        declared->value_mask = read_value_mask(type, size, depth);
    return declared;
}

static const struct source_type *read_type(Dwarf_Die *type, unsigned depth)
{
    size_t size = fixed_size(type);
    switch (size ? dwarf_tag(type) : 0) {
    case DW_TAG_base_type:
        return read_base_type(type, size);
    case DW_TAG_enumeration_type:
        return scalar_new(TYPE_INTEGER, SIGN_EITHER, size, "an enumeration");
    case DW_TAG_pointer_type:
        return type_new(
            &(struct source_type){TYPE_INTEGER, SIGN_EITHER, size, "a pointer", .is_pointer = true},
            0);
    case DW_TAG_array_type: {
        /* An array of char is raw storage, and __m128i holds integers of any width. */
        const struct source_type *element = type_of_part(type, depth);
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

static const struct source_type *type_of(Dwarf_Die *type, unsigned depth)
{
    Dwarf_Die plain;
    if (depth > NESTING_MAX || dwarf_peel_type(type, &plain) != 0)
        return NULL;
    struct known_type *known;
    HASH_FIND_PTR(known_types, &plain.addr, known);
    if (!known && (known = malloc(sizeof *known))) {
        *known = (struct known_type){.die = plain.addr, .type = read_type(&plain, depth)};
        HASH_ADD_PTR(known_types, die, known);
    }
    return known ? known->type : NULL;
}

const struct source_type *source_type_of(Dwarf_Die *type)
{
    return type_of(type, 0);
}

static const struct member *member_at(const struct source_type *type, size_t offset)
{
    for (size_t i = 0; i < type->member_count; i++)
        if (offset - type->members[i].offset < type->members[i].type->size)
            return &type->members[i];
    return NULL;
}

const struct source_type *type_array_at(const struct source_type *type, size_t offset)
{
    while (type && type->kind == TYPE_STRUCT) {
        const struct member *member = member_at(type, offset);
        type = member ? member->type : NULL;
        offset -= member ? member->offset : 0;
    }
    return type && type->kind == TYPE_ARRAY ? type : NULL;
}

const struct source_type *type_scalar_at(const struct source_type *type, size_t offset,
                                         size_t *start)
{
    *start = 0;
    while (type && offset - *start < type->size) {
        size_t inside = offset - *start;
        if (type->kind == TYPE_ARRAY) {
            type = type->element;
            *start += inside - inside % type->size;
        } else if (type->kind == TYPE_STRUCT) {
            const struct member *member = member_at(type, inside);
            type = member ? member->type : NULL;
            *start += member ? member->offset : 0;
        } else {
            return type;
        }
    }
    return NULL;
}

bool die_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

bool variable_read(Dwarf_Die *die, struct variable *variable)
{
    Dwarf_Die type;
    size_t size = die_type(die, &type) ? fixed_size(&type) : 0;
    if (!size)
        return false;
    *variable =
        (struct variable){dwarf_diename(die) ?: "(unnamed)", size, source_type_of(&type), 0};
    dwarf_decl_line(die, &variable->line);
    return true;
}
