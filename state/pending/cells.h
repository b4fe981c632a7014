/* Sparse arrays of lists of holds, as tries whose nodes are found by hashing. A narrow look-up goes
 * straight to its leaves; a wide one descends, and so skips what is empty. An emptied leaf stays
 * for a while, since its buffer will probably be used again. The caller does the locking. */
#pragma once

#include "state/pending/pending_buffer.h"

/* The head of the list at this index of an array. NULL if memory ran out. */
struct pending_buffer **cells_list(unsigned array, uint64_t index);

struct cell_query {
    uintptr_t low, high;
    bool (*visit)(struct pending_buffer *, void *context);
    void *context;
};

/* Visits the holds in the lists from `first` to `last` that meet the query's range. False if a
 * visit returned false. */
bool cells_visit(unsigned array, uint64_t first, uint64_t last, const struct cell_query *query);
