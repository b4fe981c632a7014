/* Which calls release and acquire which sync objects of the possible order. These need order_lock,
 * and do nothing for a window that is not checked across ranks. */
#pragma once

#include "state/rma/rma_window.h"

/* Offsets are from the start of the target's window. */
void sync_objects_write_starts(const struct rma_window *rma, int target, int64_t low, int64_t high,
                               bool is_atomic);
void sync_objects_value_seen(const struct rma_window *rma, int target, int64_t low, int64_t high);
/* A small read may be of a flag that the target stored, and published with MPI_Win_sync. */
void sync_objects_flag_read(const struct rma_window *rma, int target);

/* What a lock acquires lasts from its being taken to its end. It releases before that end. */
void sync_objects_lock_taken(const struct rma_window *rma, int target, enum epoch epoch);
void sync_objects_lock_ended(const struct rma_window *rma, int target, enum epoch epoch);
void sync_objects_lock_released(const struct rma_window *rma, int target, enum epoch epoch);
void sync_objects_memory_synced(const struct rma_window *rma);

/* While a window lives, the program may poll its memory where we cannot see it. */
void sync_objects_window_made(const struct rma_window *rma);
void sync_objects_window_freed(const struct rma_window *rma);

/* For a message or collective. `peer` is a message's rank argument. `has_clock` is false if the
 * clock that came with the call could not be learnt. */
void sync_objects_sent(const struct call *call);
void sync_objects_received(const struct call *call, int peer, bool has_clock);
/* No clock travels with a partition of a message. */
void sync_objects_partition(const struct call *call, bool has_arrived);

/* Whether the clock may come after a look at this byte of this rank's window. */
bool sync_objects_may_have_been_seen(struct possible_order *order, const struct clock *clock,
                                     const struct rma_window *rma, int64_t address);
