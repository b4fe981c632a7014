/* This rank's accesses from their start to their completion. Everything here needs order_lock. */
#pragma once

#include "state/lifecycle.h"
#include "state/rma/records/history.h"

enum { PENDING_LIMIT = 1 << 14 }; /* for one window */

/* A record that starts now and has no bytes yet. It holds a clock if the window needs one. */
static inline struct access_record record_begin(struct rma_window *rma, enum record_kind kind,
                                                struct call *call)
{
    return (struct access_record){
        .stack = call_stack(call),
        .window = rma,
        .clock = rma->group ? clock_retain(order_process.known) : NULL,
        .issued = order_event(&order_process),
        .done = TIME_NEVER,
        .fence = rma->fence_count,
        .origin = lifecycle.world_rank,
        .function = (uint16_t)(call->function - functions),
        .kind = kind,
    };
}

/* Takes over the record's references. With `may_join`, it may become part of the one before. */
void pending_add(struct rma_target *target, const struct access_record *record, bool may_join);

/* Reads are done once their data is here; writes are not. */
void pending_complete_locally(struct rma_target *target, uint64_t now);
/* The same for one call, whose first record was added at `hint` unless the list has changed. */
void pending_complete_call(struct rma_target *target, uint64_t issued, uint32_t hint);
void pending_complete(struct rma_target *target, uint64_t now);
static inline bool pending_is_all_done(const struct rma_target *target)
{
    return target->done_count == target->pending.count;
}

/* Moves the records that are done to the history. */
void pending_retire(struct rma_target *target);
/* Completes and retires the target's only record, which has none to race with here. */
void pending_retire_alone(struct rma_target *target, uint64_t now);

/* Drops the records of buffers that lie in a window that goes away. */
void pending_forget_window(const struct rma_window *gone);

/* Puts the target in its window's list of busy targets. */
static inline void rma_target_mark_busy(struct rma_target *target)
{
    if (target->is_busy)
        return;
    target->is_busy = true;
    target->next_busy = target->window->busy_targets;
    target->window->busy_targets = target;
}
