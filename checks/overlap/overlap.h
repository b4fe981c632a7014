/* buffer-alias, buffer-overlap, and buffer-in-use for a pending buffer that changed. */
#pragma once

#include "state/objects/request.h"
#include "state/pending/pending_buffer.h"

/* Before a call with buffers, and before MPI_Start (`described` is then the request's call). */
void overlap_check_buffers(struct call *call, const struct call *described);
void overlap_pending_begins(struct pending_buffer *pending_buffer);
/* Each time that the library may have delivered to a watched buffer, or is about to. */
void overlap_check_watched(struct call *call, struct pending_buffer *pending_buffer);
void overlap_pending_ends(struct call *call, struct pending_buffer *pending_buffer);
