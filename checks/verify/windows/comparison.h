/* The target's side: compares a window with the origins' logs of an epoch that has just ended. */
#pragma once

#include "state/descriptors.h"
#include "state/transport/byte_buffer.h"

/* Does the region lie in this rank's part of the window, in memory that the host may read? */
bool window_is_readable(const struct window *window, struct region region);

/* `before` is how the window began when the epoch did, as far as that is known. */
void window_compare(struct window_sync *sync, const struct byte_buffer *entries,
                    const struct byte_buffer *before);
