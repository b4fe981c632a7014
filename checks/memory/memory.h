/* The memory behind buffers: whether it is there, large enough, of the right type, and written. */
#pragma once

#include "base/macros.h"
#include "state/memory/scan.h"
#include "state/objects/request.h"
#include "state/pending/pending_buffer.h"

/* Before a call with buffers, and before MPI_Start (`described` is then the request's call).
 * If one must not be read, being invalid or a device's, sets is_opaque and unlists them all. */
void memory_check_buffers(struct call *call, struct call *described);
/* A partitioned send reads a partition when it is marked ready. */
void memory_check_partition(struct call *call, const struct transfer *send, int64_t partition);

/* After a call that succeeded. MPI leaves MPI_ERROR alone then, yet many programs test it, and get
 * by because fresh memory is zero. Paint must not be what breaks them. */
static inline void memory_unpaint_status(MPI_Status *status)
{
    if (status && status != MPI_STATUS_IGNORE && heap->is_painting &&
        UNLIKELY(paint_matches(heap->paint, status->MPI_ERROR)))
        status->MPI_ERROR = MPI_SUCCESS;
}

void memory_pending_begins(struct pending_buffer *pending_buffer);
/* Before a call that may make progress on these holds' operation, and so write into a stack frame
 * that has returned. */
void memory_before_completion(struct call *call, struct pending_buffer *pending_buffers);
void memory_pending_ends(struct call *call, struct pending_buffer *pending_buffer);

/* Before and after every general call: MPI_Alloc_mem, windows and the Bsend buffer. */
void memory_before_general(struct general *general);
void memory_after_general(struct general *general);

/* Before the program gives up memory. False if the release is to be held back. */
bool memory_allow_release(const struct release *release);
