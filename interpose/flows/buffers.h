/* Runs the checks that apply when an operation's buffers become pending, and when they stop being
 * so. */
#pragma once

#include "state/pending/pending_buffer.h"

enum { RECEIVED_EVERYTHING = -1 };

/* Call after the real call has succeeded. Adds a pending buffer for each region to `*owner`. */
void buffers_begin_pending(struct call *call, struct pending_buffer **owner);

/* Quicker forms, for a call that is not persistent and has one plain buffer, named "buf". The first
 * reports nothing: if it is false, call_check_buffers must judge. The second is not for a call that
 * is suspect. */
bool buffers_accept_one(struct call *call, const struct buffer *buffer);
void buffers_begin_pending_one(struct call *call, struct region region, enum access access,
                               struct pending_buffer **owner);

/* The operation is complete, and wrote the first `received_bytes` of its receive buffer.
 * `call` is the one that completed it. Empties `*owner`. */
void buffers_end_pending(struct call *call, struct pending_buffer **owner, int64_t received_bytes);

/* For loops that use one buffer again and again. Where they can, these leave its entry in the
 * index, inactive, and reuse it. `*spare` starts as NULL, and is at last the caller's to remove.
 */
void buffers_begin_pending_again(struct call *call, struct pending_buffer **owner,
                                 struct pending_buffer **spare);
void buffers_end_pending_for_reuse(struct call *call, struct pending_buffer **owner,
                                   struct pending_buffer **spare);

/* We will not learn when the operation completes. Empties `*owner`, and judges nothing. */
void buffers_abandon(struct pending_buffer **owner);

/* A blocking call wrote the first `received_bytes` of its receive buffer. */
void buffers_note_received(struct call *call, int64_t received_bytes);
