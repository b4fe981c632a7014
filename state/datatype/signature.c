#include "state/datatype/builder.h"
#include "state/datatype/signature_hash.h"
#include "state/datatype/type_table.h"

uint64_t signature_prefix_hash(const struct datatype *type, int64_t bytes)
{
    if (bytes <= 0 || type->signature_hash == SIGNATURE_HASH_ANY)
        return SIGNATURE_HASH_ANY;
    if (type->basic)
        return bytes % type->basic->size == 0 ? type->signature_hash : SIGNATURE_HASH_SPLIT;
    struct signature_sum sum = {0};
    for (;;) {
        int64_t rest = bytes % (type->basic ? type->basic->size : type->size);
        signature_sum_add(&sum, (struct signature){type->signature_hash, bytes - rest});
        if (rest == 0)
            return signature_sum_result(&sum).hash;
        if (type->basic)
            return SIGNATURE_HASH_SPLIT;
        const struct datatype_part *part = type->parts;
        for (; part->packed_offset + part->count * part->type->size <= rest; part++)
            signature_sum_add(&sum, signature_of(part->type, part->count));
        bytes = rest - part->packed_offset;
        type = part->type;
    }
}

static bool are_alike(const struct basic_type *a, const struct basic_type *b)
{
    return datatype_of_basic(a)->signature_hash == datatype_of_basic(b)->signature_hash;
}

/* Do the signatures agree up to and including the element that holds this byte? */
static bool agree_through(struct region a, struct region b, int64_t packed_offset)
{
    struct element in_a, in_b;
    return region_element_at(a, packed_offset, &in_a) &&
           region_element_at(b, packed_offset, &in_b) && are_alike(in_a.basic, in_b.basic) &&
           in_a.packed_offset == in_b.packed_offset &&
           signature_prefix_hash(a.type, in_a.packed_offset) ==
               signature_prefix_hash(b.type, in_b.packed_offset);
}

bool signature_first_difference(const struct datatype *a, int64_t a_count, const struct datatype *b,
                                int64_t b_count, struct signature_difference *difference)
{
    if (a->is_untyped || b->is_untyped)
        return false;
    struct region all_a = {.count = a_count, .type = a}, all_b = {.count = b_count, .type = b};
    int64_t low = 0, high = region_bytes(all_a);
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (agree_through(all_a, all_b, middle))
            low = middle + 1;
        else
            high = middle;
    }
    struct element in_a, in_b;
    if (!region_element_at(all_a, low, &in_a) || !region_element_at(all_b, low, &in_b))
        return false;
    *difference = (struct signature_difference){in_a.index, low, in_a.basic, in_b.basic};
    return true;
}

/* The result belongs to `done`. */
static const struct datatype *sequence_of(struct type_table *done, const struct datatype *type)
{
    if (type->name)
        return type;
    const struct type_entry *entry = type_table_find(done, (uintptr_t)type);
    if (entry)
        return entry->type;
    struct builder builder = {0};
    for (int64_t i = 0, end; i < type->part_count; i = end) {
        const struct datatype_part *part = &type->parts[i];
        const struct datatype *item = part->type;
        int64_t bytes = 0;
        /* A library may hand out a new copy of a subtype for each use. */
        for (end = i; end < type->part_count; end++) {
            const struct datatype *next = type->parts[end].type;
            if (end > i && (item->is_untyped || next->size != item->size ||
                            next->signature_hash != item->signature_hash))
                break;
            bytes += type->parts[end].count * next->size;
        }
        const struct datatype *unit =
            item->basic ? datatype_of_basic(item->basic) : sequence_of(done, item);
        int64_t unit_size = unit ? unit->size : 1;
        builder_add(&builder, part->packed_offset, bytes / unit_size, unit_size, unit);
    }
    entry = type_table_add(done, (uintptr_t)type, builder_finish(&builder, 0, type->size), 0);
    return entry ? entry->type : NULL;
}

const struct datatype *datatype_sequence(const struct datatype *type)
{
    struct type_table done = {0};
    const struct datatype *sequence = sequence_of(&done, type);
    datatype_retain(sequence);
    type_table_clear(&done);
    return sequence;
}
