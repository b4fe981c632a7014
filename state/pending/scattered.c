#include "state/pending/scattered.h"

#include "base/hash_mix.h"
#include "state/datatype/intersection.h"

/* In the units of byte_map_cost: comparing two regions, for each part of their descriptions. */
enum { COST_OF_PART = 8 };

static uint64_t hash_of(struct region region)
{
    return hash_pair(hash_pair((uintptr_t)region.address, (uint64_t)region.count),
                     region.type->serial);
}

static void list_unmapped(struct scattered *set, struct pending_buffer *pending)
{
    pending_list_add(&set->unmapped, pending);
    set->unmapped_cost += byte_map_cost(pending->region);
}

static void forget_ended(struct scattered *set)
{
    VECTOR_EACH (region, &set->ended)
        datatype_release(region->type);
    VECTOR_FREE(&set->ended);
}

static void empty_map(struct scattered *set)
{
    byte_map_clear(&set->map);
    forget_ended(set);
    set->mapped_count = 0;
    set->keeps_ended = false;
}

NOINLINE void scattered_add(struct scattered *set, struct pending_buffer *pending)
{
    intervals_add(&set->tree, &pending->node);
    set->hash += hash_of(pending->region);
    list_unmapped(set, pending);
}

/* Most often all end together, and the map can then be dropped whole. */
void scattered_remove(struct scattered *set, struct pending_buffer *pending)
{
    if (set->grown == pending)
        set->grown = NULL;
    intervals_remove(&set->tree, &pending->node);
    set->hash -= hash_of(pending->region);
    if (pending->list_link) {
        pending_list_remove(pending);
        set->unmapped_cost -= byte_map_cost(pending->region);
    } else if (--set->mapped_count == 0) {
        empty_map(set);
    } else if (!set->keeps_ended && VECTOR_PUSH(&set->ended, pending->region)) {
        datatype_retain(pending->region.type);
    }
    if (!set->tree.root)
        set->cost_of_pairs = 0;
}

NOINLINE void scattered_settle(struct scattered *set)
{
    struct pending_buffer *pending = set->grown;
    if (!pending)
        return;
    set->grown = NULL;
    if (!pending->list_link) { /* it must leave the map */
        scattered_remove(set, pending);
        scattered_add(set, pending);
    }
    struct region old = pending->region, new = {old.address, set->grown_count, old.type};
    set->hash += hash_of(new) - hash_of(old);
    set->unmapped_cost += byte_map_cost(new) - byte_map_cost(old);
    pending->region.count = new.count;
    intervals_extend(&pending->node, set->grown_high);
}

void scattered_grow(struct scattered *set, struct pending_buffer *pending, int64_t count,
                    uintptr_t high)
{
    if (set->grown != pending)
        scattered_settle(set);
    set->grown = pending;
    set->grown_count = count;
    set->grown_high = high;
}

/* Afterwards the map has every byte of the set. It may have those of ended buffers too. */
static void update_map(struct scattered *set)
{
    VECTOR_EACH (region, &set->ended)
        byte_map_remove(&set->map, *region);
    forget_ended(set);
    for (; set->unmapped; set->mapped_count++) {
        set->keeps_ended |= byte_map_add(&set->map, set->unmapped->region);
        pending_list_remove(set->unmapped);
    }
    set->unmapped_cost = set->cost_of_pairs = 0;
}

static void unmap_all(struct scattered *set)
{
    empty_map(set);
    INTERVALS_EACH (node, &set->tree, 0, UINTPTR_MAX)
        list_unmapped(set, CONTAINER_OF(node, struct pending_buffer, node));
}

static struct region region_at(const struct interval_node *node)
{
    return CONTAINER_OF(node, struct pending_buffer, node)->region;
}

static bool are_pairs_cheaper(struct scattered *set, struct region region, uintptr_t low,
                              uintptr_t high)
{
    int64_t cost = 0, limit = byte_map_cost(region) + set->unmapped_cost;
    INTERVALS_EACH (node, &set->tree, low, high) {
        cost += COST_OF_PART * (region.type->total_parts + region_at(node).type->total_parts);
        if (cost > limit)
            return false;
    }
    /* Only what the map would have saved counts towards the cost of filling it. */
    if (cost > byte_map_cost(region))
        set->cost_of_pairs += cost - byte_map_cost(region);
    return cost <= byte_map_cost(region) || set->cost_of_pairs <= set->unmapped_cost;
}

static bool meets_in_pairs(const struct scattered *set, struct region region, uintptr_t low,
                           uintptr_t high)
{
    INTERVALS_EACH (node, &set->tree, low, high)
        if (regions_intersect(region, region_at(node), NULL))
            return true;
    return false;
}

bool scattered_meets(struct scattered *set, struct region region, uintptr_t low, uintptr_t high)
{
    scattered_settle(set);
    uint64_t key = hash_pair(set->hash, hash_of(region));
    if (!intervals_first(&set->tree, low, high) || known_disjoint_has(key))
        return false;
    bool uses_map = !are_pairs_cheaper(set, region, low, high);
    if (uses_map)
        update_map(set);
    if (!uses_map || byte_map_meets(&set->map, region)) {
        if (meets_in_pairs(set, region, low, high))
            return true;
        if (uses_map)
            unmap_all(set); /* what it met has ended */
    }
    known_disjoint_add(key);
    return false;
}
