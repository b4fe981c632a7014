#include "state/rma/target_range.h"

#include <sys/param.h>

static int64_t touched_count(const struct rma_access *access)
{
    const struct buffer *origin = &access->origin, *target = &access->target;
    if (access->kind != RMA_PUT && access->kind != RMA_ACCUMULATE)
        return target->count;
    if (LIKELY(origin->type == target->type))
        return MIN(origin->count, target->count);
    if (!origin->type || target->type->size == 0)
        return 0;
    int64_t count = region_bytes((struct region){.count = origin->count, .type = origin->type}) /
                    target->type->size;
    return MIN(count, target->count);
}

void target_range_find(struct target_range *range, const struct rma_access *access,
                       const struct rma_window *rma)
{
    struct window_shape shape = {INT64_MAX, ASSUMED_UNIT};
    bool has_shape = rma_window_shape(rma, access->target_rank, &shape);
    struct region region = {NULL, touched_count(access), access->target.type};
    int64_t start, low, high;
    range->is_known = range->is_inside = false;
    if (UNLIKELY(!region_offsets(region, &low, &high)))
        return;
    if (UNLIKELY(!has_shape && (low < 0 || high > ASSUMED_UNIT))) {
        if (low < 0 || low >= ASSUMED_UNIT || !region_is_run(region) ||
            access->kind >= RMA_ACCUMULATE)
            return;
        high = ASSUMED_UNIT;
    }
    if (UNLIKELY(
            __builtin_mul_overflow(access->target_displacement, shape.displacement_unit, &start) ||
            __builtin_add_overflow(low, start, &low) ||
            __builtin_add_overflow(high, start, &high) || low < 0))
        return;
    bool is_inside = high <= shape.bytes && region.count == access->target.count &&
                     !rma->attachments && (has_shape || start >= 0);
    *range = (struct target_range){true, is_inside, region.count, low, high};
}
