/* One element of a predefined datatype, in a form wide enough for all of them. */
#pragma once

#include "state/datatype/datatype.h"

#include <stdio.h>

struct number {
    __int128 integer;
    long double real, imaginary;
};

struct value {
    struct number number;
    struct number index; /* of a pair */
};

/* The type of the value itself: for a pair, of its first half. */
static inline const struct basic_type *value_basic_type(const struct datatype *type)
{
    return type->group == GROUP_PAIR ? type->parts[0].type->basic : type->basic;
}

static inline bool format_is_integer(enum value_format format)
{
    return format == FORMAT_SIGNED || format == FORMAT_UNSIGNED || format == FORMAT_BOOLEAN;
}

/* Do we know how the type's values are stored? The functions below need that. */
bool value_is_readable(const struct datatype *type);

/* `packed` need not be aligned. */
struct value value_read(const struct datatype *type, const void *packed);

/* Prints it as people read it, which is also how C does. */
void value_print(FILE *out, const struct datatype *type, const struct value *value);
