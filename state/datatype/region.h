/* Where a region's data lies. Nothing here reads the memory, so a region may as well describe
 * offsets in another rank's window. */
#pragma once

#include "base/macros.h"
#include "state/datatype/datatype.h"

/* The bytes of data, without holes. Saturates at INT64_MAX. */
static inline int64_t region_bytes(struct region region)
{
    int64_t bytes;
    return __builtin_mul_overflow(region.count, region.type->size, &bytes) ? INT64_MAX : bytes;
}

/* The first byte and one past the last, as offsets from the region's address. False if the region
 * is empty, or if they overflow. */
static inline bool region_offsets(struct region region, int64_t *low, int64_t *high)
{
    const struct datatype *type = region.type;
    int64_t last_item;
    if (region.count <= 0 || type->size == 0 ||
        __builtin_mul_overflow(region.count - 1, type->extent, &last_item))
        return false;
    *low = type->true_lower_bound;
    *high = type->true_lower_bound + type->true_extent;
    if (last_item < 0)
        return !__builtin_add_overflow(*low, last_item, low);
    return !__builtin_add_overflow(*high, last_item, high);
}

/* The first byte and one past the last. False if the region is empty, or leaves [0, 2^63). */
static inline bool region_span(struct region region, uintptr_t *low, uintptr_t *high)
{
    int64_t first = 0, end = 0;
    if (!region_offsets(region, &first, &end) ||
        __builtin_add_overflow(first, (intptr_t)region.address, &first) ||
        __builtin_add_overflow(end, (intptr_t)region.address, &end) || first < 0)
        return false;
    *low = (uintptr_t)first;
    *high = (uintptr_t)end;
    return true;
}

/* Is all of it one gapless run, in type-map order? Then its span is its data. */
static inline bool region_is_run(struct region region)
{
    return region.type->is_dense || (region.count == 1 && region.type->is_run);
}

/* As region_span, for the common case. Also false if the type is not dense. */
static inline bool region_dense_span(struct region region, uintptr_t *low, uintptr_t *high)
{
    int64_t first, bytes, end;
    if (UNLIKELY(!region.type->is_dense ||
                 __builtin_mul_overflow(region.count, region.type->size, &bytes) ||
                 __builtin_add_overflow((intptr_t)region.address, region.type->true_lower_bound,
                                        &first)))
        return false;
    /* The sum of two positive numbers wraps to a negative one. */
    end = (int64_t)((uint64_t)first + (uint64_t)bytes);
    if (UNLIKELY(bytes <= 0 || (first | end) < 0))
        return false;
    *low = (uintptr_t)first;
    *high = (uintptr_t)end;
    return true;
}

/* Does each entry lie above the one before? Then it cannot overlap itself. */
static inline bool region_is_ordered(struct region region)
{
    const struct datatype *type = region.type;
    return type->is_ordered && (region.count == 1 || type->extent >= type->true_extent);
}

/* Contiguous bytes of a region. */
struct run {
    char *address;
    int64_t bytes;
    int64_t packed_offset;          /* how much of the region's data comes before it */
    const struct basic_type *basic; /* set by region_walk_basics only */
};

/* `count` runs of `bytes` each, `stride` apart. The stride may be negative or 0. */
struct stripe {
    struct run first;
    int64_t count, stride;
};

/* `count` runs: those of a stripe, or of an index list. */
struct batch {
    uintptr_t origin;
    int64_t count;
    const struct listed_run *list; /* NULL for a stripe */
    int64_t bytes, stride;         /* of a stripe */
};

static inline uintptr_t batch_address(const struct batch *batch, int64_t index)
{
    return batch->origin +
           (batch->list ? batch->list[index].offset : (uintptr_t)index * (uintptr_t)batch->stride);
}

static inline uint64_t batch_bytes(const struct batch *batch, int64_t index)
{
    return batch->list ? batch->list[index].bytes : (uint64_t)batch->bytes;
}

#define WALK_EVERYTHING INT64_MAX

/* These visit the first `byte_limit` bytes of data in type-map order, until `visit` returns false.
 * They return false if it did. */

/* By the longest runs. */
bool region_walk(struct region region, int64_t byte_limit,
                 bool (*visit)(const struct run *, void *context), void *context);
/* By the longest runs of one basic type. */
bool region_walk_basics(struct region region, int64_t byte_limit,
                        bool (*visit)(const struct run *, void *context), void *context);
/* By stripes, so that a vector is one visit, and only the data in [from, to). */
bool region_walk_stripes(struct region region, int64_t from, int64_t to,
                         bool (*visit)(const struct stripe *, void *context), void *context);
/* The same, and an index list is one visit too. */
bool region_walk_batches(struct region region, int64_t from, int64_t to,
                         bool (*visit)(const struct batch *, void *context), void *context);

/* One basic element of a region. */
struct element {
    int64_t item;          /* which of the region's `count` items holds it */
    int64_t index;         /* among all basic elements of the region */
    int64_t packed_offset; /* of its first byte */
    char *address;         /* of its first byte */
    const struct basic_type *basic;
};

/* The element that holds this byte of the data. False if the data is shorter. */
bool region_element_at(struct region region, int64_t packed_offset, struct element *element);

/* The first element that holds the byte at this address. False if it is in a hole. This may walk
 * the whole region, so it is for reports. */
bool region_element_holding(struct region region, uintptr_t address, struct element *element);
