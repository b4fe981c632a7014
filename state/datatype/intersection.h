/* Exact overlap. Each function gives the lowest common byte in `*first`, which may be NULL.
 * A region without a span (see region_span) overlaps nothing. The cost follows the types'
 * descriptions, and a repeated question about disjoint regions is answered from a cache. */
#pragma once

#include "state/datatype/region.h"

bool regions_intersect(struct region a, struct region b, uintptr_t *first);

/* Does the region have data in [low, high)? */
bool region_intersects_range(struct region region, uintptr_t low, uintptr_t high, uintptr_t *first);

/* Do two of its entries share a byte? */
bool region_intersects_itself(struct region region, uintptr_t *first);

/* Programs repeat their calls in every iteration. This cache has the hashes of recent questions
 * about overlap whose answer was no. */
bool known_disjoint_has(uint64_t key);
void known_disjoint_add(uint64_t key);
