/* Writes this process's file of the record. An entry is in the file once its function has returned,
 * whatever then ends the process. Any thread may call these, but no signal handler. */
#pragma once

#include "report/record/entry.h"
#include "symbols/stack.h"

#include <stdatomic.h>

/* False without --record, in a forked child, and once the file could not grow. All that follows
 * then does nothing. */
extern atomic_bool record_is_on;

/* Starts the file in options.record. `library` names the MPI library. */
void record_open(int rank, int ranks, const char *library);
void record_close(void);

/* Returns the number of RECORD_START entries so far. For a RECORD_RESULT, give that number of its
 * start in `starts_back`. */
int64_t record_write(const struct record_entry *entry);

/* Counts a call of this thread that found nothing. A run of them shares one RECORD_POLLS. */
void record_count_poll(unsigned thread);

/* The number of this place, for a `site` field. The first time, it writes a RECORD_SITE.
 * `function` is the MPI function's name, and a constant. */
int64_t record_site(const char *function, const struct stack *stack);

/* What a RECORD_PROCESS calls this program. */
const char *record_program_name(void);

/* For SIGBUS, which a file system that copies on write may raise when it is full. True if the
 * address is the record's, and the store may be tried again. */
bool record_take_fault(const void *address);
