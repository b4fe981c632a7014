#include "state/datatype/builder.h"

#include "state/datatype/predefined.h"
#include "state/datatype/signature_hash.h"

#include <sys/param.h>

/* Offsets stay below this, so that sums of a few of them cannot overflow. */
#define OFFSET_LIMIT (INT64_C(1) << 61)

enum { LIST_PARTS_MIN = 8, TOTAL_PARTS_MAX = 1 << 30 };

static void release_parts(const struct datatype_part *parts, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        datatype_release(parts[i].type);
    free((void *)parts);
}

NOINLINE void datatype_release_derived(const struct datatype *type)
{
    struct datatype *owned = (struct datatype *)type;
    if (atomic_fetch_sub(&owned->references, 1) != 1)
        return;
    release_parts(type->parts, type->part_count);
    free(owned->runs);
    free(owned->part_index);
    free(owned);
}

int64_t builder_product(struct builder *builder, int64_t a, int64_t b)
{
    int64_t product;
    builder->has_failed |= __builtin_mul_overflow(a, b, &product);
    return builder->has_failed ? 0 : product;
}

int64_t builder_sum(struct builder *builder, int64_t a, int64_t b)
{
    int64_t sum;
    builder->has_failed |= __builtin_add_overflow(a, b, &sum);
    return builder->has_failed ? 0 : sum;
}

/* Is `offset` where the item after the part's last would be? */
static bool part_leads_to(const struct datatype_part *part, __int128 offset)
{
    return (__int128)part->count * part->stride == offset;
}

/* Replaces a repetition of a repetition by one, where the items are evenly spaced. */
static void flatten(struct builder *builder, struct datatype_part *part)
{
    if (part->type->name || part->type->part_count != 1)
        return;
    const struct datatype_part *inner = part->type->parts;
    if (part->count > 1 && inner->count > 1 && !part_leads_to(inner, part->stride))
        return;
    if (inner->count > 1)
        part->stride = inner->stride;
    part->count = builder_product(builder, part->count, inner->count);
    part->displacement = builder_sum(builder, part->displacement, inner->displacement);
    part->type = inner->type;
}

static bool extend_last_part(struct builder *builder, const struct datatype_part *part)
{
    if (builder->parts.count == 0)
        return false;
    struct datatype_part *last = &builder->parts.items[builder->parts.count - 1];
    if (last->type != part->type || (part->count > 1 && part->stride != last->stride) ||
        !part_leads_to(last, (__int128)part->displacement - last->displacement))
        return false;
    last->count = builder_sum(builder, last->count, part->count);
    return true;
}

void builder_add(struct builder *builder, int64_t displacement, int64_t count, int64_t stride,
                 const struct datatype *type)
{
    builder->has_failed |= !type || count < 0;
    if (builder->has_failed || !type || count == 0 || type->size == 0)
        return;
    struct datatype_part part = {
        .displacement = displacement, .count = count, .stride = stride, .type = type};
    flatten(builder, &part);
    if (part.count == 1)
        part.stride = part.type->size;
    if (builder->has_failed || extend_last_part(builder, &part))
        return;
    if (VECTOR_PUSH(&builder->parts, part))
        datatype_retain(part.type);
    else
        builder->has_failed = true;
}

static const struct datatype *finish_as_is(struct builder *builder, int64_t lower_bound,
                                           int64_t extent)
{
    static _Atomic uint64_t next_serial = PREDEFINED_LIMIT;
    struct builder taken = *builder;
    *builder = (struct builder){0};
    struct datatype *type = taken.has_failed ? NULL : malloc(sizeof *type);
    if (type) {
        *type = (struct datatype){.lower_bound = lower_bound,
                                  .has_addresses = taken.has_addresses,
                                  .extent = extent,
                                  .serial = next_serial++,
                                  .references = 1};
        if (datatype_measure(type, taken.parts.items, (int64_t)taken.parts.count))
            return type;
    }
    free(type);
    release_parts(taken.parts.items, (int64_t)taken.parts.count);
    return NULL;
}

void builder_add_blocks(struct builder *builder, int64_t displacement, int64_t count,
                        int64_t stride, int64_t length, int64_t item_stride,
                        const struct datatype *type)
{
    struct builder inner = {0};
    builder_add(&inner, 0, length, item_stride, type);
    const struct datatype *block = finish_as_is(&inner, 0, 0);
    builder_add(builder, displacement, count, stride, block);
    datatype_release(block);
}

/* An indexed type with equal blocks at equal distances is a vector, and needs only one part. */
static void fold_even_parts(struct builder *builder)
{
    const struct datatype_part *parts = builder->parts.items;
    int64_t count = (int64_t)builder->parts.count, stride;
    if (builder->has_failed || count < 2 ||
        __builtin_sub_overflow(parts[1].displacement, parts[0].displacement, &stride))
        return;
    for (int64_t i = 1; i < count; i++)
        if (parts[i].type != parts->type || parts[i].count != parts->count ||
            parts[i].stride != parts->stride ||
            (__int128)parts[i].displacement - parts[i - 1].displacement != stride)
            return;
    struct builder folded = {.has_addresses = builder->has_addresses};
    builder_add_blocks(&folded, parts->displacement, count, stride, parts->count, parts->stride,
                       parts->type);
    release_parts(parts, count);
    *builder = folded;
}

const struct datatype *builder_finish(struct builder *builder, int64_t lower_bound, int64_t extent)
{
    fold_even_parts(builder);
    return finish_as_is(builder, lower_bound, extent);
}

static bool is_within_limit(__int128 offset)
{
    return offset > -OFFSET_LIMIT && offset < OFFSET_LIMIT;
}

static bool part_is_within_limits(const struct datatype_part *part)
{
    return is_within_limit(part->displacement) &&
           is_within_limit((__int128)(part->count - 1) * part->stride) &&
           is_within_limit((__int128)part->count * part->type->size) &&
           is_within_limit(part_low(part)) && is_within_limit(part_high(part));
}

static bool part_is_run(const struct datatype_part *part)
{
    return part->type->is_run && part->stride == part->type->size;
}

static bool measure_layout(struct datatype *type, struct datatype_part *parts)
{
    int64_t low = 0, high = 0;
    type->is_run = type->is_ordered = true;
    for (int64_t i = 0; i < type->part_count; i++) {
        struct datatype_part *part = &parts[i];
        const struct datatype *item = part->type;
        if (!part_is_within_limits(part) || !is_within_limit(type->size))
            return false;
        if (i == 0)
            low = high = part_low(part);
        type->is_run &= part_is_run(part) && part_low(part) == high;
        type->is_ordered &= item->is_ordered && part_low(part) >= high &&
                            (part->count == 1 || part->stride >= item->true_extent);
        low = MIN(low, part_low(part));
        high = MAX(high, part_high(part));
        part->packed_offset = type->size;
        type->size += part->count * item->size;
        type->element_count += part->count * item->element_count;
        type->run_count += part_is_run(part) ? 1 : part->count * MAX(item->run_count, 1);
        type->total_parts = MIN(type->total_parts + 1 + item->total_parts, TOTAL_PARTS_MAX);
    }
    type->true_lower_bound = low;
    type->true_extent = high - low;
    type->is_dense = type->is_run && type->extent == type->size;
    return is_within_limit(type->size) && is_within_limit(type->true_extent);
}

static void measure_signature(struct datatype *type)
{
    struct signature_sum sum = {0};
    for (int64_t i = 0; i < type->part_count; i++) {
        const struct datatype *item = type->parts[i].type;
        type->basic = i == 0 || type->basic == item->basic ? item->basic : NULL;
        type->predefined = i == 0 || type->predefined == item->predefined ? item->predefined : NULL;
        type->is_untyped |= item->is_untyped;
        type->has_wide_reals |= item->has_wide_reals;
        signature_sum_add(&sum, signature_of(item, type->parts[i].count));
    }
    type->signature_hash = signature_sum_result(&sum).hash;
}

/* Without memory for the list, walks are only slower. */
static void list_runs(struct datatype *type)
{
    if (type->is_run || type->part_count < LIST_PARTS_MIN || type->true_extent > UINT32_MAX ||
        type->run_count != type->part_count)
        return;
    struct listed_run *runs = malloc((size_t)type->part_count * sizeof *runs);
    for (int64_t i = 0; runs && i < type->part_count; i++) {
        const struct datatype_part *part = &type->parts[i];
        if (!part_is_run(part)) {
            free(runs);
            return;
        }
        runs[i] = (struct listed_run){(uint32_t)(part_low(part) - type->true_lower_bound),
                                      (uint32_t)(part->count * part->type->size)};
    }
    type->runs = runs;
}

bool datatype_measure(struct datatype *type, struct datatype_part *parts, int64_t part_count)
{
    type->parts = parts;
    type->part_count = part_count;
    if (!measure_layout(type, parts))
        return false;
    measure_signature(type);
    list_runs(type);
    return true;
}
