/* The target's side: holds a window against the notes of an epoch that has just ended. */
#pragma once

#include "state/descriptors.h"
#include "state/transport/byte_buffer.h"

/* Does the region lie in this rank's part of the window, in memory that the host may read? */
bool audit_can_read(const struct window *window, struct region region);

/* `before` is how the window began when the epoch did, as far as that is known. */
void audit_window(struct window_sync *sync, const struct byte_buffer *bundles,
                  const struct byte_buffer *before);
