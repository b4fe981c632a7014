/* The program's own loads and stores, where it was built with `mpiguard cc`: buffer-in-use at
 * once, and a record for rma-race. */
#pragma once

#include "state/rma/records/loops.h"

void loads_stores_connect(struct instrument_link *link);

/* For an access that a watchpoint saw since the last MPI call. The record has only its bytes, kind,
 * source and stack. */
void loads_stores_add_sample(const struct access_record *bare);

void loads_stores_record_loops(void);

/* Turns the loads and stores so far into records. Call it under order_lock before anything that
 * gives or takes order, or changes an epoch. */
static inline void loads_stores_collect(void)
{
    if (UNLIKELY(loads_stores_are_watched))
        loads_stores_record_loops();
}
