/* Makes a datatype from parts, in the simplest form that has the same type map. */
#pragma once

#include "base/vector.h"
#include "state/datatype/datatype.h"

/* Starts as all zeroes. */
struct builder {
    VECTOR(struct datatype_part) parts;
    bool has_addresses;
    bool has_failed; /* memory ran out, a number overflowed, or a part's type was NULL */
};

/* Appends `count` items of `type`, and takes its own reference to what it keeps. */
void builder_add(struct builder *builder, int64_t displacement, int64_t count, int64_t stride,
                 const struct datatype *type);

/* Appends `count` blocks, `stride` apart, each of `length` items that are `item_stride` apart. */
void builder_add_blocks(struct builder *builder, int64_t displacement, int64_t count,
                        int64_t stride, int64_t length, int64_t item_stride,
                        const struct datatype *type);

/* Arithmetic that marks the builder as failed if it overflows. */
int64_t builder_product(struct builder *builder, int64_t a, int64_t b);
int64_t builder_sum(struct builder *builder, int64_t a, int64_t b);

/* Empties the builder. The caller releases the result, which is NULL if the builder has failed. */
const struct datatype *builder_finish(struct builder *builder, int64_t lower_bound, int64_t extent);

/* Fills in all that follows from a type's parts and extent. False on overflow. */
bool datatype_measure(struct datatype *type, struct datatype_part *parts, int64_t part_count);

/* The first byte of a part of a measured type, and one past its last. */
static inline int64_t part_low(const struct datatype_part *part)
{
    int64_t last_item = (part->count - 1) * part->stride;
    return part->displacement + part->type->true_lower_bound + (last_item < 0 ? last_item : 0);
}

static inline int64_t part_high(const struct datatype_part *part)
{
    int64_t last_item = (part->count - 1) * part->stride;
    return part_low(part) + part->type->true_extent + (last_item < 0 ? -last_item : last_item);
}

/* What MPI_Type_get_contents returned. */
struct contents {
    int combiner;
    /* The integers, then the addresses, then the large counts. For all but the two array
     * constructors, that is the order of the arguments in both forms. */
    const int64_t *numbers;
    const int64_t *large_counts; /* where they start in `numbers`; NULL if there are none */
    const struct datatype **types;
};

/* In combiners.c: adds a constructor's type map. An unknown combiner fails the builder. */
void combiner_add_parts(struct builder *builder, const struct contents *contents);
