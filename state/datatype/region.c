#include "state/datatype/region.h"

#include <stddef.h>
#include <sys/param.h>

/* Addresses are unsigned numbers here: they may start from MPI_BOTTOM, and may wrap. */
static uintptr_t item_address(uintptr_t origin, int64_t index, int64_t stride)
{
    return origin + (uintptr_t)index * (uintptr_t)stride;
}

/* The part that holds this byte of an item's data. */
static const struct datatype_part *part_at(const struct datatype *type, int64_t packed_offset)
{
    int64_t low = 0, high = type->part_count - 1;
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (type->parts[middle].packed_offset <= packed_offset)
            low = middle;
        else
            high = middle - 1;
    }
    return &type->parts[low];
}

struct walk {
    int64_t position, end; /* in the packed data */
    bool splits_basics;
    bool (*visit)(const struct stripe *, void *context);
    void *context;
    bool (*visit_batch)(const struct batch *, void *context); /* if set, instead of `visit` */
};

static bool emit(struct walk *walk, uintptr_t address, int64_t bytes, int64_t count, int64_t stride,
                 const struct datatype *type)
{
    struct stripe stripe = {
        {(char *)address, bytes, walk->position, walk->splits_basics ? type->basic : NULL},
        count,
        stride};
    walk->position += bytes * count;
    if (walk->visit_batch)
        return walk->visit_batch(&(struct batch){address, count, NULL, bytes, stride},
                                 walk->context);
    return walk->visit(&stripe, walk->context);
}

/* One item's parts from `first` on that lie wholly within the next `bytes` of an index list's
 * data. Returns their size. */
static int64_t take_list(const struct datatype *type, const struct datatype_part *first,
                         uintptr_t origin, int64_t bytes, struct batch *batch)
{
    bool takes_rest = bytes >= type->size - first->packed_offset;
    const struct datatype_part *end =
        takes_rest ? type->parts + type->part_count : part_at(type, first->packed_offset + bytes);
    *batch = (struct batch){origin + (uintptr_t)type->true_lower_bound, end - first,
                            .list = type->runs + (first - type->parts)};
    return (takes_rest ? type->size : end->packed_offset) - first->packed_offset;
}

/* Visits `bytes` of the data of items that are runs, after the first `skip`. */
static bool walk_run_items(struct walk *walk, uintptr_t origin, int64_t stride,
                           const struct datatype *type, int64_t skip, int64_t bytes)
{
    int64_t size = type->size;
    origin += (uintptr_t)type->true_lower_bound;
    if (stride == size)
        return emit(walk, origin + (uintptr_t)skip, bytes, 1, bytes, type);
    if (skip > 0) {
        int64_t head = MIN(size - skip % size, bytes);
        origin = item_address(origin, skip / size, stride);
        if (!emit(walk, origin + (uintptr_t)(skip % size), head, 1, head, type))
            return false;
        origin += (uintptr_t)stride;
        bytes -= head;
    }
    int64_t whole = bytes / size, tail = bytes % size;
    return (whole == 0 || emit(walk, origin, size, whole, stride, type)) &&
           (tail == 0 || emit(walk, item_address(origin, whole, stride), tail, 1, tail, type));
}

/* Visits `bytes` of the data of items `stride` apart, after the first `skip`. */
static bool walk_items(struct walk *walk, uintptr_t origin, int64_t stride,
                       const struct datatype *type, int64_t skip, int64_t bytes)
{
    if (type->is_run && (type->basic || !walk->splits_basics))
        return walk_run_items(walk, origin, stride, type, skip, bytes);
    const struct datatype_part *part = type->parts;
    if (skip > 0) {
        origin = item_address(origin, skip / type->size, stride);
        part = part_at(type, skip % type->size);
        skip = skip % type->size - part->packed_offset;
    }
    while (bytes > 0) {
        int64_t step = MIN(part->count * part->type->size - skip, bytes);
        if (type->runs && walk->visit_batch && step == part->count * part->type->size) {
            struct batch batch;
            step = take_list(type, part, origin, bytes, &batch);
            walk->position += step;
            part += batch.count;
            if (!walk->visit_batch(&batch, walk->context))
                return false;
        } else {
            if (!walk_items(walk, origin + (uintptr_t)part->displacement, part->stride, part->type,
                            skip, step))
                return false;
            part++;
        }
        bytes -= step;
        skip = 0;
        if (part == type->parts + type->part_count) {
            part = type->parts;
            origin += (uintptr_t)stride;
        }
    }
    return true;
}

static bool walk_region(struct walk walk, struct region region)
{
    int64_t end = MIN(region_bytes(region), walk.end);
    return walk.position >= end || walk_items(&walk, (uintptr_t)region.address, region.type->extent,
                                              region.type, walk.position, end - walk.position);
}

bool region_walk_stripes(struct region region, int64_t from, int64_t to,
                         bool (*visit)(const struct stripe *, void *context), void *context)
{
    return walk_region((struct walk){from, to, false, visit, context, NULL}, region);
}

bool region_walk_batches(struct region region, int64_t from, int64_t to,
                         bool (*visit)(const struct batch *, void *context), void *context)
{
    return walk_region((struct walk){from, to, false, NULL, context, visit}, region);
}

/* Delays the visit of a run until the next one is known not to continue it. */
struct joiner {
    struct run run;
    bool (*visit)(const struct run *, void *context);
    void *context;
};

static bool join_stripe(const struct stripe *stripe, void *context)
{
    struct joiner *joiner = context;
    struct run next = stripe->first, *run = &joiner->run;
    for (int64_t i = 0; i < stripe->count; i++) {
        if (run->bytes > 0 && run->basic == next.basic &&
            (uintptr_t)run->address + (uintptr_t)run->bytes == (uintptr_t)next.address) {
            run->bytes += next.bytes;
        } else {
            if (run->bytes > 0 && !joiner->visit(run, joiner->context))
                return false;
            *run = next;
        }
        next.address = (char *)item_address((uintptr_t)next.address, 1, stripe->stride);
        next.packed_offset += next.bytes;
    }
    return true;
}

static bool walk_runs(struct region region, int64_t byte_limit, bool splits_basics,
                      struct joiner joiner)
{
    return walk_region((struct walk){0, byte_limit, splits_basics, join_stripe, &joiner, NULL},
                       region) &&
           (joiner.run.bytes == 0 || joiner.visit(&joiner.run, joiner.context));
}

bool region_walk(struct region region, int64_t byte_limit,
                 bool (*visit)(const struct run *, void *context), void *context)
{
    return walk_runs(region, byte_limit, false,
                     (struct joiner){.visit = visit, .context = context});
}

bool region_walk_basics(struct region region, int64_t byte_limit,
                        bool (*visit)(const struct run *, void *context), void *context)
{
    return walk_runs(region, byte_limit, true, (struct joiner){.visit = visit, .context = context});
}

static int64_t elements_before(const struct datatype *type, const struct datatype_part *part)
{
    if (type->basic)
        return part->packed_offset / type->basic->size;
    int64_t elements = 0;
    for (const struct datatype_part *earlier = type->parts; earlier < part; earlier++)
        elements += earlier->count * earlier->type->element_count;
    return elements;
}

bool region_element_at(struct region region, int64_t packed_offset, struct element *element)
{
    if (packed_offset < 0 || packed_offset >= region_bytes(region))
        return false;
    const struct datatype *type = region.type;
    uintptr_t address = (uintptr_t)region.address;
    int64_t stride = type->extent, rest = packed_offset, index = 0;
    for (;;) {
        address = item_address(address, rest / type->size, stride);
        index += rest / type->size * type->element_count;
        rest %= type->size;
        if (type->part_count == 0)
            break;
        const struct datatype_part *part = part_at(type, rest);
        address += (uintptr_t)part->displacement;
        index += elements_before(type, part);
        rest -= part->packed_offset;
        stride = part->stride;
        type = part->type;
    }
    *element = (struct element){packed_offset / region.type->size, index, packed_offset - rest,
                                (char *)address, type->basic};
    return true;
}

struct address_search {
    uintptr_t address;
    int64_t packed_offset;
};

static bool run_misses_address(const struct run *run, void *context)
{
    struct address_search *search = context;
    uintptr_t offset = search->address - (uintptr_t)run->address;
    if (offset >= (uintptr_t)run->bytes)
        return true;
    search->packed_offset = run->packed_offset + (int64_t)offset;
    return false;
}

bool region_element_holding(struct region region, uintptr_t address, struct element *element)
{
    struct address_search search = {address, -1};
    region_walk(region, WALK_EVERYTHING, run_misses_address, &search);
    return region_element_at(region, search.packed_offset, element);
}
