/* Order that the ranks of a shared window give each other through its memory, as far as code from
 * `mpiguard cc` shows it. All this is possible order, and needs order_lock.
 *
 * An atomic or volatile store releases one sync object for the whole job, and such a load acquires
 * it. A small plain access may be that of a flag too. It uses a weaker object, which turns a race
 * into a warning. */
#pragma once

#include "base/probe.h"
#include "state/rma/rma_window.h"

/* The first access of a loop, or an atomic update, fence or lock. False if it is in no shared
 * window. */
bool shared_memory_note_access(const struct program_access *access);
/* The record of a finished loop, whose `op` is an enum access_kind. May change that. */
void shared_memory_note_record(struct access_record *record);
/* Releases for the stores so far, now that all accesses before them have records. */
void shared_memory_publish(void);
/* MPI_Win_sync on a shared window. */
void shared_memory_note_sync(const struct rma_window *rma);

/* Whether both are made by the processor, and not by a one-sided call. */
static inline bool records_are_direct(const struct access_record *a, const struct access_record *b)
{
    return a->source != SOURCE_TARGET && b->source != SOURCE_TARGET;
}

static inline bool record_is_flag(const struct access_record *record)
{
    return record->source == SOURCE_PROGRAM && record->op == ACCESS_IS_VOLATILE;
}
