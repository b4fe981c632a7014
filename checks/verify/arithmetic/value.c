#include "checks/verify/arithmetic/value.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

union stored {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f;
    double d;
    long double ld;
};

bool value_is_readable(const struct datatype *type)
{
    const struct basic_type *basic = type->name ? value_basic_type(type) : NULL;
    return basic && basic->format != FORMAT_OPAQUE &&
           !(type->group == GROUP_PAIR && basic->format == FORMAT_COMPLEX);
}

static __int128 read_integer(const struct basic_type *basic, const char *packed)
{
    union stored stored;
    memcpy(&stored, packed, basic->size);
    uint64_t bits = basic->size == 1   ? stored.u8
                    : basic->size == 2 ? stored.u16
                    : basic->size == 4 ? stored.u32
                                       : stored.u64;
    __int128 modulus = (__int128)1 << 8 * basic->size;
    return basic->format != FORMAT_UNSIGNED && bits >= modulus / 2 ? bits - modulus : bits;
}

static long double read_real(size_t size, const char *packed)
{
    union stored stored;
    memcpy(&stored, packed, size);
    return size == sizeof(float) ? stored.f : size == sizeof(double) ? stored.d : stored.ld;
}

static struct number read_number(const struct basic_type *basic, const char *packed)
{
    if (format_is_integer(basic->format))
        return (struct number){.integer = read_integer(basic, packed)};
    size_t size = scalar_size(basic);
    return (struct number){
        .real = read_real(size, packed),
        .imaginary = basic->format == FORMAT_COMPLEX ? read_real(size, packed + size) : 0};
}

struct value value_read(const struct datatype *type, const void *packed)
{
    const struct basic_type *basic = value_basic_type(type);
    struct value value = {.number = read_number(basic, packed)};
    if (type->group == GROUP_PAIR)
        value.index = read_number(type->parts[1].type->basic, (const char *)packed + basic->size);
    return value;
}

static void print_real(FILE *out, size_t size, long double real)
{
    if (isinf(real))
        fputs(real < 0 ? "-INFINITY" : "INFINITY", out);
    else if (size == sizeof(float))
        fprintf(out, "%.*g", FLT_DECIMAL_DIG, (double)(float)real);
    else if (size == sizeof(double))
        fprintf(out, "%.*g", DBL_DECIMAL_DIG, (double)real);
    else
        fprintf(out, "%#.*LgL", LDBL_DECIMAL_DIG, real);
}

static void print_number(FILE *out, const struct basic_type *basic, const struct number *number)
{
    if (!format_is_integer(basic->format))
        print_real(out, scalar_size(basic), number->real);
    else if (number->integer > INT64_MAX)
        fprintf(out, "%" PRIu64 "u", (uint64_t)number->integer);
    else
        fprintf(out, "%" PRId64, (int64_t)number->integer);
    if (basic->format == FORMAT_COMPLEX) {
        fputs(signbit(number->imaginary) ? " - " : " + ", out);
        print_real(out, scalar_size(basic), fabsl(number->imaginary));
        fputs(" * I", out);
    }
}

void value_print(FILE *out, const struct datatype *type, const struct value *value)
{
    if (type->group != GROUP_PAIR) {
        print_number(out, type->basic, &value->number);
        return;
    }
    fputc('{', out);
    print_number(out, type->parts[0].type->basic, &value->number);
    fputs(", ", out);
    print_number(out, type->parts[1].type->basic, &value->index);
    fputc('}', out);
}
