/* Runs the checks that apply when an operation's buffers become pending, and when they stop being
 * so. */
#pragma once

#include "state/pending/note.h"

enum { RECEIVED_EVERYTHING = -1 };

/* Call after the real call has succeeded. Adds a pending buffer for each region to `*owner`. */
void buffers_begin_pending(struct call *call, struct pending_buffer **owner);

/* A quicker call_check_buffers, for a call that is not persistent and has one plain buffer. It
 * reports nothing: if it is false, that function must judge. */
bool buffers_accept_one(struct call *call, const struct buffer *buffer);

/* A quicker buffers_begin_pending, for the buffer that `note` describes. Either it is noted, or it
 * is added to `*owner`. Not for a call that is suspect, nor under valgrind. */
void buffers_note_pending(struct call *call, struct pending_note *note, enum access access,
                          struct pending_buffer **owner);
/* The operations of all notes are complete. Those that have a record afterwards, as they do if
 * there is anything to report, still need buffers_end_pending. */
void buffers_end_noted(void);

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
