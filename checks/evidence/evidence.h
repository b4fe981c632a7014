/* Tells a missing order between two threads from one that no hook sees, such as an inlined atomic,
 * a futex or a pipe. docs/threads.md says what counts as evidence. */
#pragma once

#include "state/order/trail.h"

/* For two events, in either order, that nothing seen has ordered. If nothing unseen can have kept
 * them apart either, returns why, as a constant sentence for the finding. Else returns NULL.
 *
 * Any thread may ask, but soon: a trail is short. The first questions about two places may read
 * debug information, so ask last, and hold no lock that a hook takes. Later ones cost a look-up. */
const char *evidence_of_no_order(const struct trail_event *one, const struct trail_event *other);
