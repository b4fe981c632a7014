/* Whether one rank's record comes before another's. */
#pragma once

#include "state/rma/order/handoff.h"
#include "state/rma/records/sweep.h"

struct order {
    const struct handoffs *handoffs;
    int64_t address; /* a byte that the two records share, if they have bytes */
};

struct unordered {
    const struct access_record *a, *b;
    /* NULL if that is proven. Else it completes "unless ..." with an order that we would not see.
     */
    const char *unless;
};

/* Looks for a record of each series, neither complete before the other starts, and prefers a pair
 * for which that is proven. The views must be the caller's own, since they are widened in place. */
bool order_find_unordered(struct series a, struct series b, struct order *order,
                          struct unordered *found);

/* Did `earlier` at least start before `later`? */
bool order_starts_before(const struct access_record *earlier, const struct access_record *later);

/* Chooses which of two unordered records a finding is about. The choice does not depend on ranks
 * unless both come from one line, so that one cause gives one finding. */
bool order_blames(const struct access_record *record, const struct access_record *other);
