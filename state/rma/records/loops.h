/* The program's loads and stores since the last MPI call that gave or took order: those of window
 * memory, and some others while several threads are at work. Each access in the body of a loop has
 * one entry, which its probe extends without calling us. */
#pragma once

#include "base/probe.h"
#include "state/rma/records/record.h"
#include "state/rma/threads/moment.h"

/* NULL unless the process has code from `mpiguard cc`. */
extern struct instrument_link *instrumented_code;
/* Whether such code has run since MPI was first called. */
extern atomic_bool loads_stores_are_watched;

/* Addresses that all lie in the same windows, and in no pending buffer. */
struct uniform_range {
    uintptr_t low, high;
    uint64_t generation; /* it is out of date unless this is uniform_range_generation */
    bool is_window;
    bool is_recorded; /* although it is in no window, for the checks among threads */
    bool stays_loud;  /* its probes go on calling us, although it is neither */
};

extern _Atomic uint64_t uniform_range_generation;

/* After a window, attached memory or a pending buffer was added. Needs no lock. */
void uniform_ranges_expire(void);

/* A thread's loops all lie in one segment of its life, between two synchronisations with other
 * threads. The segment is 0 where those do not matter. These two need no lock. */
bool loops_are_in(uint64_t segment);
/* True if the access only continues one of this thread's loops, in that segment. */
bool loops_extend(const struct program_access *access);

/* A pattern of accesses that has ended. The record has only its bytes, kind, source and stack. */
struct ended_loop {
    struct access_record record;
    const struct moment *moment; /* of its segment, until the next begins; or NULL */
    bool is_in_window;
};

typedef VECTOR(struct ended_loop) ended_loops;

/* The rest needs order_lock, and adds the loops that it ends to `ended`. */

/* False if memory ran out. */
bool loops_end_segment(ended_loops *ended);
void loops_begin_segment(uint64_t segment, const struct moment *moment);
/* For an access that lies within `range`, in the present segment. True if it starts a new loop. */
bool loops_add(const struct program_access *access, const struct uniform_range *range,
               ended_loops *ended);
/* Ends the loops of all threads. Short runs of loads come first, since they may have read flags. */
void loops_collect(ended_loops *ended);
