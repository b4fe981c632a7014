/* Bytes in a regular pattern of one or two dimensions, as a loop nest touches them. */
#pragma once

#include "state/rma/records/record.h"

/* `row_count` rows of `length` pieces of `size` bytes. All zeroes is the empty pattern. */
struct strided {
    int64_t first; /* the lowest byte of the first row */
    int64_t size;
    int64_t length, stride;        /* the stride is more than the size, unless the length is 1 */
    int64_t row_count, row_stride; /* this stride may be negative */
};

/* `stride` may be anything. */
struct strided strided_row(uintptr_t first, size_t size, int64_t length, int64_t stride);

/* False if the row does not continue the pattern. */
bool strided_add_row(struct strided *pattern, const struct strided *row);

/* Takes out all of it, or one row or piece if the pattern is too short to be one. False if it is
 * empty. */
bool strided_take(struct strided *pattern, struct strided *part);

/* The datatype that was made last, which a loop will need again. Starts as all zeroes. */
struct strided_type {
    struct strided shape;
    const struct datatype *type;
};

/* Sets the record's span, and its type, which `cache` owns. False if memory ran out. */
bool strided_describe(const struct strided *pattern, struct strided_type *cache,
                      struct access_record *record);
