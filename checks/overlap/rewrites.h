/* Sees the program's stores to the buffer of a pending MPI_Get. The library may deliver at any
 * time, but changes each byte once; so a byte that changes twice was also written by the program.
 */
#pragma once

#include "state/pending/pending_buffer.h"

/* The first bytes of a call's buffer as they are now. Empty if they cannot be watched. */
struct byte_watch rewrites_begin(const struct call *call, const struct buffer *buffer);
/* Looks at the watched bytes again. True if one has now changed twice. */
bool rewrites_found(struct pending_buffer *pending_buffer);
