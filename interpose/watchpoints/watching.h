/* Keeps hardware watchpoints on a sample of the bytes that MPI owns, to find the program's loads
 * and stores of them. A thread is awake for this only now and then, and else just counts its calls.
 */
#pragma once

#include "base/macros.h"
#include "state/call.h"

struct pending_buffer;

/* The calls until the thread next sees whether to wake; at most 0 while it is awake. */
extern _Thread_local int watching_countdown;

static inline bool watching_is_awake(void)
{
    return UNLIKELY(watching_countdown <= 0);
}

/* For a thread that is awake: as a call begins, for each buffer that it makes pending, and as it
 * ends. */
void watching_enter_mpi(struct call *call);
void watching_offer(struct pending_buffer *pending);
void watching_leave_mpi(struct call *call);
