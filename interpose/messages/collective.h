/* A way to hide the checks of a collective's buffers behind the latency of our own message. */
#pragma once

#include "state/call.h"

/* For an MPI_Allreduce on an intracommunicator whose arguments are surely good, ahead of
 * matching_before_collective. If it repeats an earlier one, its digest leaves now. */
void matching_announce_allreduce(struct call *call);
