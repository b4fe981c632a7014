/* What the parts of the self-test share. Each part judges its results itself, since --verify
 * reports a call site only once, and does not judge passive-target epochs. */
#pragma once

#include "base/macros.h"
#include "state/mpi_api.h"

#include <stdbool.h>
#include <stdint.h>

extern int world_rank, world_size;
extern MPI_Comm sweep_control; /* for the self-test's own messages */

/* Writes a line of the protocol. */
void sweep_say(const char *kind, const char *format, ...) PRINTF_LIKE(2);

/* Collective. The part's cases are left out once MPI_Wtime passes the deadline. */
void sweep_run(void (*part)(int argument), int argument, double deadline);

/* Collective. Announces a case, and returns false if the part has no time left for it. */
bool sweep_case(const char *format, ...) PRINTF_LIKE(1);

/* What is being tried, as the list of faults will name it. */
struct trial {
    char subject[96];
    const char *call;
    long amount;
    const char *unit;
};

void trial_failed(const struct trial *trial, const char *format, ...) PRINTF_LIKE(2);
/* Reports an error code. Returns whether there was none. */
bool trial_succeeded(const struct trial *trial, int code);

/* Zeroed. Ends the process if memory has run out. */
void *sweep_allocate(size_t bytes);

uint64_t sweep_random(uint64_t a, uint64_t b);

/* Bytes that depend on `seed` and their position, and lie `stride` apart. */
void pattern_fill(unsigned char *bytes, size_t count, size_t stride, uint64_t seed);
bool pattern_check(const struct trial *trial, const unsigned char *bytes, size_t count,
                   size_t stride, uint64_t seed);
