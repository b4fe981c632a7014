/* The part of the sweep for many accesses with holes, such as the columns of a matrix, whose spans
 * all meet although their bytes do not. */
#pragma once

#include "state/rma/records/sweep.h"

enum { CLASS_LIMIT = 8 }; /* records of further classes are treated as having none */

struct swept_series {
    struct series series;
    unsigned class;            /* below CLASS_LIMIT, and 0 for none */
    struct swept_series *next; /* the sweep's own */
};

struct series_pair {
    uint32_t later, earlier; /* indexes */
};

typedef VECTOR(struct series_pair) pair_list;

/* Lists each pair that shares a byte and is not of one class, and perhaps others whose spans meet,
 * by `later` upwards and then by `earlier` downwards. False if memory ran out, or if there are so
 * many that the list would gain nothing. */
bool interleaved_find_pairs(const struct swept_series *series, uint32_t count, pair_list *pairs);
