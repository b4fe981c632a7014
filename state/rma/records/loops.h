/* The program's loads and stores of window memory since the last MPI call that gave or took order.
 * Each access in the body of a loop has one entry, which its probe extends without calling us. */
#pragma once

#include "base/probe.h"
#include "state/rma/records/record.h"

/* NULL unless the process has code from `mpiguard cc`. */
extern struct instrument_link *instrumented_code;
/* Whether such code has run since MPI was first called. */
extern atomic_bool loads_stores_are_watched;

/* Addresses that all lie in the same windows, and in no pending buffer. */
struct uniform_range {
    uintptr_t low, high;
    uint64_t generation; /* it is out of date unless this is uniform_range_generation */
    bool is_window;
};

extern _Atomic uint64_t uniform_range_generation;

/* After a window, attached memory or a pending buffer was added. Needs no lock. */
void uniform_ranges_expire(void);

/* True if the access only continues one of this thread's loops. Needs no lock. */
bool loops_extend(const struct program_access *access);

/* These two need order_lock. They add a record to `ended` for each pattern of accesses that ends,
 * with only its bytes, kind, source and stack. */

/* For an access that lies within `range`. True if it starts a new loop. */
bool loops_add(const struct program_access *access, const struct uniform_range *range,
               record_list *ended);
/* Ends the loops of all threads. Short runs of loads come first, since they may have read flags. */
void loops_collect(record_list *ended);
