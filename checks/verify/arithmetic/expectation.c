#include "checks/verify/arithmetic/expectation.h"

#include <float.h>
#include <math.h>

struct precision {
    long double epsilon, smallest, largest;
};

/* Under valgrind a long double is computed as a double. */
static bool long_double_is_whole(void)
{
    volatile long double sum = 1;
    sum += LDBL_EPSILON;
    return sum != 1;
}

static struct precision precision_of(size_t size)
{
    if (size == sizeof(float))
        return (struct precision){FLT_EPSILON, FLT_MIN, FLT_MAX};
    if (size == sizeof(double) || !long_double_is_whole())
        return (struct precision){DBL_EPSILON, DBL_MIN, DBL_MAX};
    return (struct precision){LDBL_EPSILON, LDBL_MIN, LDBL_MAX};
}

bool expectation_is_possible(enum operation operation, const struct datatype *type)
{
    return operation < OPERATION_REPLACE && value_is_readable(type) &&
           operation_is_defined(operation, type);
}

struct expectation expectation_begin(enum operation operation, const struct datatype *type)
{
    int identity = operation == OPERATION_PROD;
    bool is_integer = format_is_integer(value_basic_type(type)->format);
    return (struct expectation){
        .operation = operation,
        .type = type,
        .value.number = is_integer
                            ? (struct number){.integer = identity || operation == OPERATION_LAND}
                            : (struct number){.real = identity},
        .highest = identity,
        .largest = identity,
        .smallest = identity,
    };
}

/* For two integers, or two reals. */
static int compare(const struct number *a, const struct number *b)
{
    if (a->integer != b->integer)
        return a->integer < b->integer ? -1 : 1;
    return (a->real > b->real) - (a->real < b->real);
}

static void add_extreme(struct expectation *expectation, const struct value *operand)
{
    enum operation operation = expectation->operation;
    int order = compare(&operand->number, &expectation->value.number);
    bool wants_greatest = operation == OPERATION_MAX || operation == OPERATION_MAXLOC;
    if (expectation->operand_count == 0 || (wants_greatest ? order > 0 : order < 0) ||
        (order == 0 && compare(&operand->index, &expectation->value.index) < 0))
        expectation->value = *operand;
    /* A library may run with subnormal numbers taken for zero. */
    const struct basic_type *basic = value_basic_type(expectation->type);
    long double size = fabsl(operand->number.real);
    expectation->is_open |= isnan(size) || isnan(operand->index.real) ||
                            (size != 0 && size < precision_of(basic->size).smallest);
}

static void add_logical(struct expectation *expectation, __int128 operand)
{
    __int128 *result = &expectation->value.number.integer;
    /* Compilers disagree on the truth of other bit patterns. */
    if (expectation->type->basic->format == FORMAT_BOOLEAN && operand != 0 && operand != 1)
        expectation->is_open = true;
    *result = expectation->operation == OPERATION_LAND  ? *result && operand
              : expectation->operation == OPERATION_LOR ? *result || operand
                                                        : *result != (operand != 0);
}

static void add_bits(struct expectation *expectation, __int128 operand)
{
    __int128 *result = &expectation->value.number.integer;
    *result = expectation->operand_count == 0            ? operand
              : expectation->operation == OPERATION_BAND ? *result & operand
              : expectation->operation == OPERATION_BOR  ? *result | operand
                                                         : *result ^ operand;
}

static void add_integer(struct expectation *expectation, __int128 operand)
{
    const struct basic_type *basic = expectation->type->basic;
    __int128 *result = &expectation->value.number.integer;
    __int128 modulus = (__int128)1 << 8 * basic->size;
    bool is_sum = expectation->operation == OPERATION_SUM;
    if (basic->format == FORMAT_UNSIGNED) {
        uint64_t a = (uint64_t)*result, b = (uint64_t)operand;
        *result = (is_sum ? a + b : a * b) & (modulus - 1);
        return;
    }
    *result = is_sum ? *result + operand : *result * operand;
    if (is_sum)
        *(operand < 0 ? &expectation->lowest : &expectation->highest) += operand;
    else if (operand != 0)
        expectation->highest *= operand < 0 ? -operand : operand;
    expectation->is_open |=
        expectation->highest >= modulus / 2 || expectation->lowest < -modulus / 2;
}

static void add_floating(struct expectation *expectation, const struct number *operand)
{
    struct number *result = &expectation->value.number;
    struct precision precision = precision_of(scalar_size(expectation->type->basic));
    long double size =
        operand->imaginary == 0 ? fabsl(operand->real) : hypotl(operand->real, operand->imaginary);
    if (expectation->operation == OPERATION_SUM) {
        result->real += operand->real;
        result->imaginary += operand->imaginary;
        expectation->largest += size;
    } else {
        *result = (struct number){
            .real = result->real * operand->real - result->imaginary * operand->imaginary,
            .imaginary = result->real * operand->imaginary + result->imaginary * operand->real};
        if (size != 0)
            *(size < 1 ? &expectation->smallest : &expectation->largest) *= size;
        expectation->is_open |= expectation->smallest < 4 * precision.smallest / precision.epsilon;
    }
    /* The last condition keeps the error bounds linear in the number of operands. */
    expectation->is_open |= !(expectation->largest < precision.largest / 4) ||
                            (long double)expectation->operand_count * precision.epsilon > 0.01L;
}

void expectation_add(struct expectation *expectation, const void *packed_operand)
{
    if (expectation->is_open)
        return;
    struct value operand = value_read(expectation->type, packed_operand);
    enum operation operation = expectation->operation;
    if (operation == OPERATION_SUM || operation == OPERATION_PROD) {
        if (format_is_integer(expectation->type->basic->format))
            add_integer(expectation, operand.number.integer);
        else
            add_floating(expectation, &operand.number);
    } else if (operation_is_logical(operation)) {
        add_logical(expectation, operand.number.integer);
    } else if (operation == OPERATION_BAND || operation == OPERATION_BOR ||
               operation == OPERATION_BXOR) {
        add_bits(expectation, operand.number.integer);
    } else {
        add_extreme(expectation, &operand);
    }
    expectation->operand_count++;
}

/* In any rounding mode, a step errs by less than epsilon times its result, or three times that for
 * a complex product. No partial sum exceeds the sum of the magnitudes, and relative errors of a
 * product add up. Our own steps err too, and a tenth more covers the terms of higher order. A step
 * whose operands and result are flushed to zero errs by less than three of the smallest normal
 * numbers. */
long double expectation_tolerance(const struct expectation *expectation)
{
    const struct basic_type *basic = value_basic_type(expectation->type);
    bool is_sum = expectation->operation == OPERATION_SUM;
    if (format_is_integer(basic->format) || (!is_sum && expectation->operation != OPERATION_PROD))
        return 0;
    struct precision precision = precision_of(scalar_size(basic));
    long double epsilon = precision.epsilon + precision_of(sizeof(long double)).epsilon;
    long double steps = (long double)expectation->operand_count - 1;
    if (is_sum)
        return steps * (1.1L * epsilon * expectation->largest + 3 * precision.smallest);
    const struct number *product = &expectation->value.number;
    return steps * 1.1L * epsilon * (basic->format == FORMAT_COMPLEX ? 4 : 1) *
           hypotl(product->real, product->imaginary);
}

static bool is_near(long double a, long double b, long double tolerance)
{
    return a == b || fabsl(a - b) <= tolerance;
}

bool expectation_admits(const struct expectation *expectation, const void *packed_result)
{
    if (expectation->is_open)
        return true;
    struct value result = value_read(expectation->type, packed_result);
    const struct value *expected = &expectation->value;
    if (operation_is_logical(expectation->operation))
        return !result.number.integer == !expected->number.integer;
    long double tolerance = expectation_tolerance(expectation);
    return result.number.integer == expected->number.integer &&
           is_near(result.number.real, expected->number.real, tolerance) &&
           is_near(result.number.imaginary, expected->number.imaginary, tolerance) &&
           result.index.integer == expected->index.integer &&
           result.index.real == expected->index.real;
}

void expectation_print_miss(FILE *out, const struct expectation *expectation,
                            const void *packed_result)
{
    struct value result = value_read(expectation->type, packed_result);
    fputs("delivered ", out);
    value_print(out, expectation->type, &result);
    fputs(", expected ", out);
    value_print(out, expectation->type, &expectation->value);
    long double tolerance = expectation_tolerance(expectation);
    if (tolerance > 0)
        fprintf(out, " (rounding explains at most %.2Lg)", tolerance);
}
