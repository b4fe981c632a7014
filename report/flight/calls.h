/* Reads the calls in a thread's slot, which may be in use or damaged. Async-signal-safe. */
#pragma once

#include "report/flight/layout.h"

/* Copies the calls up to number `last`, newest first, and returns how many there are. */
unsigned flight_list_calls(const struct flight_thread *thread, uint64_t last,
                           struct flight_call calls[FLIGHT_CALLS]);

/* The poll that the thread has been repeating since its last other call; or all zeros. Of several
 * in one loop, every rank gives the same. */
struct flight_call flight_repeated_poll(const struct flight_thread *thread);

/* Also gives the call that the thread is in, or polls with, or made last; all zeros for none. */
struct flight_moment flight_moment_of(const struct flight_thread *thread, struct flight_call *call);

static inline bool flight_moments_are_equal(struct flight_moment a, struct flight_moment b)
{
    return a.position == b.position && a.call == b.call;
}

/* "MPI_Send to 1 with tag 7", or "MPI_Test (212 times)". */
struct flight_text {
    char text[160];
} flight_describe_call(const struct flight_header *header, const char *name,
                       const struct flight_call *call);
