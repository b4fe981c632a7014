/* Complete accesses that wait for their targets to judge them. Everything here needs order_lock. */
#pragma once

#include "state/rma/rma_window.h"

/* For all windows of a rank together, clocks included. */
enum { HISTORY_MAX_BYTES = 4 << 20 };

/* Takes over the record's references. */
void rma_history_add(struct rma_target *target, const struct access_record *record);

/* Releases the target's history from `count` on. */
void rma_history_truncate(struct rma_target *target, uint32_t count);
void rma_history_clear(struct rma_window *rma);

void rma_history_note_dropped(void);
