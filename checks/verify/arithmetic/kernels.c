#include "checks/verify/arithmetic/kernels.h"

#include "checks/verify/arithmetic/value.h"

/* The inner loop has a constant length so that the compiler vectorises it at -O2. */
#define KERNEL(name, type, combined)                                                               \
    static void name##_##type(void *restrict results, const void *restrict operands, size_t bytes) \
    {                                                                                              \
        enum { BLOCK = 32 / sizeof(type) };                                                        \
        __typeof__(type) *a = results;                                                             \
        const type *b = operands, *end = b + bytes / sizeof(type);                                 \
        for (; end - b >= BLOCK; a += BLOCK, b += BLOCK)                                           \
            for (int i = 0; i < BLOCK; i++)                                                        \
                a[i] = (type)(combined);                                                           \
        for (int i = 0; i < end - b; i++)                                                          \
            a[i] = (type)(combined);                                                               \
    }

#define ORDER_KERNELS(type)                                                                        \
    KERNEL(max, type, a[i] > b[i] ? a[i] : b[i])                                                   \
    KERNEL(min, type, a[i] < b[i] ? a[i] : b[i])
#define ALL_KERNELS(type) ORDER_KERNELS(type) KERNEL(sum, type, a[i] + b[i])
#define INTEGER_KERNELS(bits) ALL_KERNELS(uint##bits##_t) ORDER_KERNELS(int##bits##_t)

INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
ALL_KERNELS(float)
ALL_KERNELS(double)
KERNEL(band, uint8_t, a[i] & b[i])
KERNEL(bor, uint8_t, a[i] | b[i])
KERNEL(bxor, uint8_t, a[i] ^ b[i])

/* A signed sum wraps as an unsigned one does. */
#define ROW(type, summed_as)                                                                       \
    [sizeof(type)] = {[OPERATION_SUM] = sum_##summed_as,                                           \
                      [OPERATION_MAX] = max_##type,                                                \
                      [OPERATION_MIN] = min_##type}

static reduction_kernel
    *const kernels[FORMAT_COMPLEX + 1][sizeof(uint64_t) + 1][OPERATION_MIN + 1] = {
        [FORMAT_SIGNED] = {ROW(int8_t, uint8_t), ROW(int16_t, uint16_t), ROW(int32_t, uint32_t),
                           ROW(int64_t, uint64_t)},
        [FORMAT_UNSIGNED] = {ROW(uint8_t, uint8_t), ROW(uint16_t, uint16_t),
                             ROW(uint32_t, uint32_t), ROW(uint64_t, uint64_t)},
        [FORMAT_REAL] = {ROW(float, float), ROW(double, double)},
        [FORMAT_COMPLEX] = {ROW(float, float), ROW(double, double)},
};

reduction_kernel *kernel_for(enum operation operation, const struct datatype *type)
{
    switch (operation) {
    case OPERATION_BAND:
        return band_uint8_t;
    case OPERATION_BOR:
        return bor_uint8_t;
    case OPERATION_BXOR:
        return bxor_uint8_t;
    case OPERATION_SUM:
    case OPERATION_MAX:
    case OPERATION_MIN:
        return scalar_size(type->basic) <= sizeof(uint64_t)
                   ? kernels[type->basic->format][scalar_size(type->basic)][operation]
                   : NULL;
    default:
        return NULL;
    }
}
