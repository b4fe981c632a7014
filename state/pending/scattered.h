/* Pending buffers with holes, such as the columns of a matrix or the index lists of a mesh. Their
 * spans may all overlap though no byte is shared, so a tree alone would compare them in pairs.
 * The caller does the locking. */
#pragma once

#include "base/vector.h"
#include "state/datatype/byte_map.h"
#include "state/pending/pending_buffer.h"

/* Starts as zeros. */
struct scattered {
    struct intervals tree;
    uint64_t hash; /* of the set of regions, in whatever order they came */

    /* A buffer that has more items than its record says yet. It may grow very often between two
     * searches. */
    struct pending_buffer *grown;
    int64_t grown_count;
    uintptr_t grown_high;

    /* Buffers enter the map only once comparing in pairs has cost as much as that will. */
    struct byte_map map;
    struct pending_buffer *unmapped;
    int64_t unmapped_cost, cost_of_pairs;
    size_t mapped_count;
    VECTOR(struct region) ended; /* and still in the map */
    bool keeps_ended;            /* since a byte may belong to another buffer too */
};

void scattered_add(struct scattered *set, struct pending_buffer *pending);
void scattered_remove(struct scattered *set, struct pending_buffer *pending);
/* Gives a buffer more items, so that it ends at `high`. That shows only after the next function. */
void scattered_grow(struct scattered *set, struct pending_buffer *pending, int64_t count,
                    uintptr_t high);
void scattered_settle(struct scattered *set);

/* Does the region, whose span is [low, high), share a byte with any of them? */
bool scattered_meets(struct scattered *set, struct region region, uintptr_t low, uintptr_t high);
