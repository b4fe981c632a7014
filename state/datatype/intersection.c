/* The search splits the wider of two layouts into its items or parts, until both are plain runs of
 * bytes. Two things keep it short: it enters only items and parts whose spans meet, and two strides
 * repeat their pattern, so one period decides for all. */
#include "state/datatype/intersection.h"

#include "base/hashing.h"
#include "base/intervals.h"
#include "state/datatype/builder.h"
#include "state/datatype/byte_map.h"

#include <sys/param.h>

/* No address is this high, and below it our sums cannot overflow. */
#define ADDRESS_LIMIT (INT64_C(1) << 61)

enum { FEW_PARTS = 8, KNOWN_SETS = 1024, KNOWN_WAYS = 4 };

/* `count` items, each spanning `width` bytes, `stride` apart from `low` upwards. */
struct strided {
    int64_t low, width, count, stride;
    const struct datatype *type; /* NULL if an item is one run */
};

static int64_t strided_high(const struct strided *items)
{
    return items->low + (items->count - 1) * items->stride + items->width;
}

static struct strided strided_of_run(int64_t low, int64_t high)
{
    return (struct strided){low, high - low, 1, 0, NULL};
}

/* Keeps the items apart, even if they overlap each other. */
static struct strided strided_of_items(int64_t low, int64_t count, int64_t stride,
                                       const struct datatype *type)
{
    stride = count == 1 ? 0 : stride;
    return (struct strided){low, type->true_extent, count, labs(stride),
                            type->is_run ? NULL : type};
}

/* The same bytes, in the fewest items. */
static struct strided simplified(struct strided items)
{
    if (!items.type && items.stride <= items.width)
        return strided_of_run(items.low, strided_high(&items));
    if (items.stride == 0)
        items.count = 1;
    return items;
}

static struct strided strided_of_part(const struct strided *item, int64_t number)
{
    const struct datatype_part *part = &item->type->parts[number];
    int64_t low = item->low - item->type->true_lower_bound + part_low(part);
    return strided_of_items(low, part->count, part->stride, part->type);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* The first item that ends above `address`. */
static int64_t first_item_past(const struct strided *items, int64_t address)
{
    int64_t gap = address - (items->low + items->width);
    return gap < 0 ? 0 : gap / items->stride + 1;
}

/* The number of items, were there no last one, that start below `address`. */
static int64_t items_below(const struct strided *items, int64_t address)
{
    return address <= items->low ? 0 : (address - items->low - 1) / items->stride + 1;
}

struct item_range {
    int64_t first, end;
};

/* The items of `items` that can give the lowest byte in common with `other`. */
static struct item_range deciding_items(const struct strided *items, const struct strided *other)
{
    struct item_range range = {first_item_past(items, other->low),
                               MIN(items->count, items_below(items, strided_high(other)))};
    if (other->count > 1) {
        /* From this item on, the start of `other` is out of reach, and the pattern repeats. */
        int64_t settled = items_below(items, other->low - other->stride + other->width);
        int64_t period = other->stride / common_divisor(items->stride, other->stride);
        range.end = MIN(range.end, settled + period);
    }
    return range;
}

/* Each of these lowers `*best` to the lowest common byte, if that is below it. */
static void search(const struct strided *a, const struct strided *b, int64_t *best);

static void search_items(const struct strided *items, struct item_range range,
                         const struct strided *other, int64_t *best)
{
    struct strided item = {0, items->width, 1, 0, items->type};
    for (int64_t i = range.first; i < range.end; i++) {
        item.low = items->low + i * items->stride;
        if (item.low >= *best || other->low >= *best)
            return;
        search(&item, other, best);
    }
}

/* A node for each part of a type, by its offsets from the type's true lower bound. */
struct part_index {
    struct intervals tree;
    struct interval_node nodes[];
};

/* NULL for a type with few parts, or if memory ran out. */
static const struct part_index *index_of(const struct datatype *type)
{
    struct part_index *index = type->part_index, *other = NULL;
    if (index || type->part_count <= FEW_PARTS ||
        !(index = calloc(1, sizeof *index + (size_t)type->part_count * sizeof *index->nodes)))
        return index;
    for (int64_t i = 0; i < type->part_count; i++) {
        index->nodes[i].low = part_low(&type->parts[i]) - type->true_lower_bound;
        index->nodes[i].high = part_high(&type->parts[i]) - type->true_lower_bound;
        intervals_add(&index->tree, &index->nodes[i]);
    }
    if (atomic_compare_exchange_strong(&((struct datatype *)type)->part_index, &other, index))
        return index;
    free(index);
    return other;
}

static void search_part(const struct strided *item, int64_t number, const struct strided *other,
                        int64_t *best)
{
    struct strided part = simplified(strided_of_part(item, number));
    search(&part, other, best);
}

/* In an ordered type: the first part that ends above this offset. */
static int64_t first_part_past(const struct datatype *type, int64_t offset)
{
    int64_t first = 0;
    for (int64_t end = type->part_count; first < end;) {
        int64_t middle = first + (end - first) / 2;
        if (part_high(&type->parts[middle]) <= offset)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Among all parts of an item, except the one whose number is `skipped`. */
static void search_parts(const struct strided *item, int64_t skipped, const struct strided *other,
                         int64_t *best)
{
    const struct datatype *type = item->type;
    if (type->is_ordered && skipped < 0) {
        int64_t origin = item->low - type->true_lower_bound;
        for (int64_t number = first_part_past(type, other->low - origin);
             number < type->part_count &&
             origin + part_low(&type->parts[number]) < MIN(strided_high(other), *best);
             number++)
            search_part(item, number, other, best);
        return;
    }
    const struct part_index *index = index_of(type);
    if (!index) {
        for (int64_t number = 0; number < item->type->part_count; number++)
            if (number != skipped)
                search_part(item, number, other, best);
        return;
    }
    int64_t low = MAX(other->low - item->low, 0), high = strided_high(other);
    INTERVALS_EACH (node, &index->tree, low, MAX(MIN(high, *best) - item->low, 0))
        if (node - index->nodes != skipped)
            search_part(item, node - index->nodes, other, best);
}

static void search(const struct strided *a, const struct strided *b, int64_t *best)
{
    int64_t low = MAX(a->low, b->low);
    if (low >= MIN(*best, MIN(strided_high(a), strided_high(b))))
        return;
    if (a->count > 1 && b->count > 1) {
        struct item_range of_a = deciding_items(a, b), of_b = deciding_items(b, a);
        if (of_a.end - of_a.first <= of_b.end - of_b.first)
            search_items(a, of_a, b, best);
        else
            search_items(b, of_b, a, best);
    } else if (b->count > 1 || (a->count == 1 && b->type && (!a->type || b->width > a->width))) {
        search(b, a, best);
    } else if (a->count > 1 && b->type && b->width > a->stride) {
        search_parts(b, -1, a, best);
    } else if (a->count > 1) {
        search_items(a, deciding_items(a, b), b, best);
    } else if (a->type) {
        search_parts(a, -1, b, best);
    } else {
        *best = low;
    }
}

/* In each set, the newest first. */
static _Atomic uint64_t known_disjoint[KNOWN_SETS][KNOWN_WAYS];

bool known_disjoint_has(uint64_t key)
{
    for (int way = 0; way < KNOWN_WAYS; way++)
        if (PEEK(known_disjoint[(key >> 1) % KNOWN_SETS][way]) == (key | 1))
            return true;
    return false;
}

void known_disjoint_add(uint64_t key)
{
    _Atomic uint64_t *set = known_disjoint[(key >> 1) % KNOWN_SETS];
    for (int way = KNOWN_WAYS - 1; way > 0; way--)
        POKE(set[way], PEEK(set[way - 1]));
    POKE(set[0], key | 1);
}

struct question {
    uint64_t serials[2];
    int64_t counts[2], distance;
};

static uint64_t key_of(struct question question)
{
    return XXH3_64bits(&question, sizeof question);
}

/* Remembers the question if no common byte was found. */
static bool conclude(uint64_t key, int64_t best, uintptr_t *first)
{
    if (best == INT64_MAX)
        known_disjoint_add(key);
    else if (first)
        *first = (uintptr_t)best;
    return best != INT64_MAX;
}

static void search_within(struct strided items, int64_t *best);

/* For an unsorted index list, one pass over a map is much quicker than a search for each part. */
static bool is_shown_disjoint_by_map(const struct datatype *type)
{
    struct region item = {(char *)(uintptr_t)-type->true_lower_bound, 1, type};
    if (type->part_count <= FEW_PARTS || byte_map_cost(item) > 16 * type->part_count)
        return false;
    struct byte_map map = {0};
    bool is_disjoint = !byte_map_add(&map, item);
    byte_map_clear(&map);
    return is_disjoint;
}

static void search_within_item(const struct strided *item, int64_t *best)
{
    uint64_t key = key_of((struct question){.serials = {item->type->serial}});
    if (known_disjoint_has(key))
        return;
    int64_t own_best = INT64_MAX;
    int64_t part_count = is_shown_disjoint_by_map(item->type) ? 0 : item->type->part_count;
    for (int64_t number = 0; number < part_count; number++) {
        struct strided part = strided_of_part(item, number);
        search_within(part, &own_best);
        part = simplified(part);
        search_parts(item, number, &part, &own_best);
    }
    if (conclude(key, own_best, NULL))
        *best = MIN(*best, own_best);
}

/* Any two items lie as the first does to some later one, only higher. */
static void search_within(struct strided items, int64_t *best)
{
    struct strided first = {items.low, items.width, 1, 0, items.type};
    if (items.type && !items.type->is_ordered)
        search_within_item(&first, best);
    if (items.count > 1 && items.stride < items.width) {
        struct strided later = simplified((struct strided){
            items.low + items.stride, items.width, items.count - 1, items.stride, items.type});
        search(&first, &later, best);
    }
}

static bool strided_of_region(struct region region, struct strided *items)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high) || high > ADDRESS_LIMIT)
        return false;
    *items = strided_of_items((int64_t)low, region.count, region.type->extent, region.type);
    return true;
}

static int64_t lowest_common_byte(struct strided a, struct strided b)
{
    int64_t best = INT64_MAX;
    a = simplified(a);
    b = simplified(b);
    search(&a, &b, &best);
    return best;
}

bool regions_intersect(struct region a, struct region b, uintptr_t *first)
{
    struct strided of_a, of_b;
    if (!strided_of_region(a, &of_a) || !strided_of_region(b, &of_b) ||
        strided_high(&of_a) <= of_b.low || strided_high(&of_b) <= of_a.low)
        return false;
    uint64_t key = key_of((struct question){
        {a.type->serial, b.type->serial}, {a.count, b.count}, of_b.low - of_a.low});
    return !known_disjoint_has(key) && conclude(key, lowest_common_byte(of_a, of_b), first);
}

bool region_intersects_range(struct region region, uintptr_t low, uintptr_t high, uintptr_t *first)
{
    struct strided items;
    high = MIN(high, ADDRESS_LIMIT);
    if (low >= high || !strided_of_region(region, &items))
        return false;
    int64_t best = lowest_common_byte(items, strided_of_run((int64_t)low, (int64_t)high));
    if (best != INT64_MAX && first)
        *first = (uintptr_t)best;
    return best != INT64_MAX;
}

bool region_intersects_itself(struct region region, uintptr_t *first)
{
    struct strided items;
    if (region_is_ordered(region) || !strided_of_region(region, &items))
        return false;
    uint64_t key =
        key_of((struct question){.serials = {region.type->serial}, .counts = {region.count}});
    if (known_disjoint_has(key))
        return false;
    int64_t best = INT64_MAX;
    search_within(items, &best);
    return conclude(key, best, first);
}
