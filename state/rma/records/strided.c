#include "state/rma/records/strided.h"

#include "state/datatype/builder.h"

#include <stdlib.h>
#include <string.h>

/* Any two accesses fit a pattern, and a few often do by chance. So few stay separate records. */
enum { FEW_PIECES = 4 };

struct strided strided_row(uintptr_t first, size_t size, int64_t length, int64_t stride)
{
    struct strided row = {(int64_t)first, (int64_t)size, length, llabs(stride), 1, 0};
    if (stride < 0)
        row.first += (length - 1) * stride;
    if (length == 1 || row.stride <= row.size) {
        row.size += (length - 1) * row.stride;
        row.length = 1;
        row.stride = 0;
    }
    return row;
}

bool strided_add_row(struct strided *pattern, const struct strided *row)
{
    if (pattern->row_count == 0) {
        *pattern = *row;
        return true;
    }
    if (row->size != pattern->size || row->length != pattern->length ||
        row->stride != pattern->stride)
        return false;
    int64_t distance = row->first - pattern->first;
    if (distance == 0)
        return true;
    if (pattern->row_count == 1)
        pattern->row_stride = distance;
    if (distance % pattern->row_stride != 0)
        return false;
    int64_t index = distance / pattern->row_stride;
    if (index == pattern->row_count)
        pattern->row_count++;
    return index >= 0 && index < pattern->row_count;
}

bool strided_take(struct strided *pattern, struct strided *part)
{
    if (pattern->row_count == 0)
        return false;
    *part = *pattern;
    if (pattern->row_count * pattern->length > FEW_PIECES) {
        *pattern = (struct strided){0};
    } else if (pattern->row_count > 1) {
        part->first += --pattern->row_count * pattern->row_stride;
        part->row_count = 1;
    } else {
        part->first += --pattern->length * pattern->stride;
        part->length = 1;
        pattern->row_count = pattern->length > 0;
    }
    return true;
}

static const struct datatype *make_type(const struct strided *shape, int64_t extent)
{
    struct builder builder = {0};
    builder_add_blocks(&builder, 0, shape->length, shape->stride, shape->size, 1, datatype_byte());
    const struct datatype *row = builder_finish(&builder, 0, extent);
    builder = (struct builder){0};
    builder_add(&builder, 0, shape->row_count, shape->row_stride, row);
    datatype_release(row);
    return builder_finish(&builder, 0, extent);
}

bool strided_describe(const struct strided *pattern, struct strided_type *cache,
                      struct access_record *record)
{
    struct strided shape = *pattern;
    int64_t height = (shape.row_count - 1) * shape.row_stride;
    record->low = shape.first + (height < 0 ? height : 0);
    record->high = record->low + llabs(height) + (shape.length - 1) * shape.stride + shape.size;
    record->type = NULL;
    record->count = 0;
    shape.first = 0;
    shape.row_stride = shape.row_count > 1 ? llabs(shape.row_stride) : 0;
    if (shape.length == 1 && shape.row_stride <= shape.size)
        return true;
    if (!cache->type || memcmp(&cache->shape, &shape, sizeof shape) != 0) {
        datatype_release(cache->type);
        *cache = (struct strided_type){shape, make_type(&shape, record->high - record->low)};
    }
    record->type = cache->type;
    record->count = 1;
    return record->type != NULL;
}
