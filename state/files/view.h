/* Which bytes of a file an access touches through a view. Nothing here calls MPI. */
#pragma once

#include "state/datatype/region.h"

/* No file is this long, and below it sums of offsets cannot overflow. */
#define FILE_SIZE_LIMIT (INT64_C(1) << 60)

struct view {
    int64_t displacement;
    const struct datatype *filetype; /* NULL if the view is unknown */
};

/* `count` pieces of the data that a view shows, each of `bytes`, and `stride` apart. */
struct view_range {
    int64_t from, bytes, count, stride;
};

/* The offset in the file of a byte of the view's data, or -1 if it lies beyond any file. */
int64_t view_offset(struct view view, int64_t position);

/* Makes `range` cover one more piece. False if that does not continue its pattern. */
bool view_range_extend(struct view view, struct view_range *range, int64_t from, int64_t bytes);

/* The range as a region whose addresses are offsets in the file. The caller releases its type,
 * which is NULL on failure. The cost follows the part of the filetype that the range touches. */
struct region view_region(struct view view, struct view_range range);
