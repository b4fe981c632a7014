/* A set of addresses, as a bit for each. Working on a region takes time in proportion to its data,
 * however many regions the set was made from. The caller does the locking. */
#pragma once

#include "state/datatype/region.h"

#include <stddef.h>

/* Starts as zeros. It takes an eighth of each page that it has an address in. */
struct byte_map {
    struct map_page *pages; /* a hash table */
    unsigned bits;          /* of an index into that */
    size_t page_count;
    bool has_failed; /* memory ran out, so every address counts as a member */
};

/* The regions must have a span. */

/* True if any of the bytes was a member already, or occurs twice. */
bool byte_map_add(struct byte_map *map, struct region region);
void byte_map_remove(struct byte_map *map, struct region region);
/* Is any of the bytes a member? */
bool byte_map_meets(struct byte_map *map, struct region region);

/* Frees its memory. */
void byte_map_clear(struct byte_map *map);

/* About how many words of a map the functions above visit. Saturates far below INT64_MAX. */
int64_t byte_map_cost(struct region region);
