#include "state/files/view.h"

#include "state/datatype/builder.h"

#include <sys/param.h>

static struct region tile(const struct datatype *filetype, int64_t offset)
{
    return (struct region){(char *)offset, 1, filetype};
}

static bool take_address(const struct stripe *stripe, void *address)
{
    *(int64_t *)address = (intptr_t)stripe->first.address;
    return false;
}

int64_t view_offset(struct view view, int64_t position)
{
    const struct datatype *type = view.filetype;
    int64_t offset, rest = position % type->size;
    if (position < 0 || __builtin_mul_overflow(position / type->size, type->extent, &offset) ||
        __builtin_add_overflow(offset, view.displacement, &offset))
        return -1;
    region_walk_stripes(tile(type, offset), rest, rest + 1, take_address, &offset);
    return offset >= 0 && offset < FILE_SIZE_LIMIT ? offset : -1;
}

bool view_range_extend(struct view view, struct view_range *range, int64_t from, int64_t bytes)
{
    if (range->count == 1 && from == range->from + range->bytes) {
        range->bytes += bytes;
        return true;
    }
    int64_t step = from - range->from - (range->count - 1) * range->stride;
    if (bytes != range->bytes)
        return false;
    if (step == 0)
        return true;
    /* Only whole tiles apart do two pieces have the same shape in the file. */
    if (range->count > 1 ? step != range->stride
                         : !view.filetype->is_dense && step % view.filetype->size != 0)
        return false;
    range->stride = step;
    range->count++;
    return true;
}

static bool add_stripe(const struct stripe *stripe, void *builder)
{
    int64_t offset = (intptr_t)stripe->first.address, bytes = stripe->first.bytes;
    if (stripe->count == 1)
        builder_add(builder, offset, bytes, 1, datatype_byte());
    else
        builder_add_blocks(builder, offset, stripe->count, stripe->stride, bytes, 1,
                           datatype_byte());
    return true;
}

/* The rest of the tile in which the piece starts, whole tiles, and the start of one more. */
static void add_piece(struct builder *builder, const struct datatype *type, int64_t skipped,
                      int64_t bytes)
{
    int64_t head = skipped ? MIN(type->size - skipped, bytes) : 0;
    int64_t whole = (bytes - head) / type->size, offset = skipped ? type->extent : 0;
    region_walk_stripes(tile(type, 0), skipped, skipped + head, add_stripe, builder);
    builder_add(builder, offset, whole, type->extent, type);
    region_walk_stripes(tile(type, offset + whole * type->extent), 0, (bytes - head) % type->size,
                        add_stripe, builder);
}

struct region view_region(struct view view, struct view_range range)
{
    const struct datatype *type = view.filetype;
    struct builder builder = {0};
    if (type->is_dense) {
        char *address = (char *)(view.displacement + type->true_lower_bound + range.from);
        if (range.count == 1)
            return (struct region){address, range.bytes, datatype_byte()};
        builder_add(&builder, 0, range.bytes, 1, datatype_byte());
        return (struct region){address, range.count, builder_finish(&builder, 0, range.stride)};
    }
    char *address = (char *)(view.displacement + range.from / type->size * type->extent);
    if (range.count == 1 && range.from % type->size == 0 && range.bytes % type->size == 0) {
        datatype_retain(type);
        return (struct region){address, range.bytes / type->size, type};
    }
    add_piece(&builder, type, range.from % type->size, range.bytes);
    return (struct region){address, range.count,
                           builder_finish(&builder, 0, range.stride / type->size * type->extent)};
}
