/* Whom a call waits for, as far as its arguments tell. That is enough to follow a stall, and too
 * little for a proof. Any thread may call these, if `call` stays as it is meanwhile. */
#pragma once

#include "checks/deadlock/graph.h"
#include "state/call.h"

struct window_lock {
    uint64_t window;
    int32_t target;                   /* a rank of the window, or ALL_TARGETS */
    uint16_t is_exclusive, is_wanted; /* else it is held */
};

void hints_add_edges(struct wait_edges *edges, const struct call *call);

/* The locks that this rank holds. */
void hints_list_locks(struct byte_buffer *state);
/* For a call that is inside the library. If it wants a lock, lists that, and returns true. */
bool hints_add_wanted_lock(struct wait_edges *edges, const struct call *call);
/* Gives a node that wants a lock its edges to the holders. Without any, it is not stuck. */
void hints_link_locks(struct graph *graph);
