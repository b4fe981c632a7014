/* Whether one rank's record comes before another's: for certain, by its clock; possibly, through
 * window memory; or only in a way that no MPI call shows. */
#pragma once

#include "state/rma/order/possible.h"
#include "state/rma/records/sweep.h"

/* For the records that are judged together. The last two members start as zeros. */
struct order {
    struct possible_order *possible;
    int64_t address;               /* a byte that the two records share, if they have bytes */
    struct widened_clock *widened; /* a cache, which order_finish frees */
};

void order_finish(struct order *order);

struct unordered {
    const struct access_record *a, *b;
    /* NULL if that is proven. Else it completes "unless ..." with an order that we cannot see. */
    const char *unless;
};

/* Looks for a record of each series, neither complete before the other starts, and prefers a pair
 * for which that is proven. */
bool order_find_unordered(struct series a, struct series b, struct order *order,
                          struct unordered *found);

/* Whether `earlier` may at least have started before `later`, which is another rank's. */
bool order_starts_before(const struct access_record *earlier, const struct access_record *later,
                         struct order *order);

/* Chooses which of two unordered records a finding is about. The choice does not depend on ranks
 * unless both come from one line, so that one cause gives one finding. */
bool order_blames(const struct access_record *record, const struct access_record *other);
