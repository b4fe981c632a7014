/* A pending operation's buffers pass from the program to MPI, and back. */
#pragma once

#include "state/pending/pending_buffer.h"

enum { RECEIVED_EVERYTHING = -1 };

/* Call after the real call has succeeded. Adds a hold for each region to `*owner`. */
void buffers_lend(struct call *call, struct pending_buffer **owner);

/* The operation is complete, and wrote the first `received_bytes` of its receive buffer.
 * `call` is the one that completed it. Empties `*owner`. */
void buffers_return(struct call *call, struct pending_buffer **owner, int64_t received_bytes);

/* For loops that lend one buffer again and again. Where they can, these leave its hold in the
 * index, at rest, and wake it. `*resting` starts as NULL, and is at last the caller's to remove. */
void buffers_lend_again(struct call *call, struct pending_buffer **owner,
                        struct pending_buffer **resting);
void buffers_return_to_rest(struct call *call, struct pending_buffer **owner,
                            struct pending_buffer **resting);

/* We will not learn when the operation completes. Empties `*owner`, and judges nothing. */
void buffers_abandon(struct pending_buffer **owner);

/* A blocking call wrote the first `received_bytes` of its receive buffer. */
void buffers_note_received(struct call *call, int64_t received_bytes);
