/* What the probes of code from `mpiguard cc` do once that code has started threads. None of this
 * needs order_lock, and none may be called with it. */
#pragma once

#include "state/rma/records/loops.h"

static inline bool probes_see_threads(void)
{
    return instrumented_code && PEEK(instrumented_code->has_threads);
}

/* Before the code starts a thread or a parallel region. */
void probes_start_threads(const struct program_access *access);
/* For every access. Makes atomics and volatile variables order threads. Returns a number for the
 * thread's accesses until its next synchronisation, or 0 while it is alone. */
uint64_t probes_take_order(const struct program_access *access);
/* Completes the order that the thread's last read of a flag has taken. */
void probes_settle(void);

/* Decides whether the accesses to a range outside windows are recorded, and narrows it to suit. */
void probes_narrow(struct uniform_range *range, const struct program_access *access);
/* Counts a recorded access that took our slow way. */
void probes_charge(void);
/* After an MPI call has used a buffer while other threads were at work. */
void probes_watch_new_buffer(void);
