/* The bytes of its target's window that a one-sided call touches, worked out once for each call. */
#pragma once

#include "state/rma/rma_window.h"

/* At level local another rank's displacement unit is unknown. Any unit keeps the accesses with one
 * displacement together, and one that exceeds their length keeps all others apart. */
enum { ASSUMED_UNIT = 1 << 24 };

struct target_range {
    bool is_known;  /* the call touches something, and the rest says what */
    bool is_inside; /* so rma-bounds has nothing to find */
    int64_t count;  /* of the target's datatype: an origin may have less data than the call names */
    int64_t low, high; /* offsets in the window */
};

/* For a sound call with a target type. */
void target_range_find(struct target_range *range, const struct rma_access *access,
                       const struct rma_window *rma);
