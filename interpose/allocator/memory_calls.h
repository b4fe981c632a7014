/* The steps of a call that concern the program's memory and may change it. */
#pragma once

#include "state/descriptors.h"
#include "state/memory/scan.h"

/* Runs memory_judge_buffers. Then zeroes the paint that was reported, so that no receiver computes
 * with NaNs, and marks that of spare capacity and of receive buffers. */
void memory_before_buffers(struct call *call, struct call *described);

/* Around every general call; the second only if it succeeded. They follow MPI_Alloc_mem, the memory
 * of windows and the Bsend buffer, and keep the stack painted. */
void memory_before_general(struct general *general);
void memory_after_general(struct general *general);

/* Paints the stack below the caller, the first time that this thread runs a parallel region. The
 * region's frame must come next, so an OpenMP runtime's callback must end in a jump to this. */
void memory_paint_private_variables(const void *region);

/* After a call that succeeded. MPI leaves MPI_ERROR alone then, yet many programs test it, and work
 * because fresh memory is zero. Paint must not be what breaks them. */
static inline void memory_unpaint_status(MPI_Status *status)
{
    if (status && status != MPI_STATUS_IGNORE && heap->is_painting &&
        UNLIKELY(paint_matches(heap->paint, status->MPI_ERROR)))
        status->MPI_ERROR = MPI_SUCCESS;
}
