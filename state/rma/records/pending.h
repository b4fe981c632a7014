/* This rank's records: those of accesses under way, and then the history of complete ones that wait
 * for their targets to judge them. Everything here needs order_lock. */
#pragma once

#include "state/lifecycle.h"
#include "state/rma/rma_window.h"

enum { PENDING_LIMIT = 1 << 14 }; /* for one window */

/* Makes a record that has no bytes yet. It holds a clock if the window needs one. The fields are
 * set one by one, since a copy of what was just written in small pieces stalls the processor. */
static ALWAYS_INLINE void record_fill(struct access_record *record, struct rma_window *rma,
                                      enum record_kind kind, struct call *call, uint64_t issued)
{
    const struct stack *stack = call_stack(call);
    __builtin_memset(record, 0, sizeof *record);
    record->stack = stack;
    record->window = rma;
    record->clock = rma->group ? clock_retain(order_process.known) : NULL;
    record->issued = issued;
    record->done = TIME_NEVER;
    record->fence = rma->fence_count;
    record->origin = lifecycle.world_rank;
    record->function = (uint16_t)(call->function - functions);
    record->kind = kind;
}

/* One that starts now. */
static inline struct access_record record_begin(struct rma_window *rma, enum record_kind kind,
                                                struct call *call)
{
    struct access_record record;
    record_fill(&record, rma, kind, call, order_event(&order_process));
    return record;
}

/* A record is built in its place, which the first of these gives; NULL if memory ran out. The
 * second takes over its references. With `may_join`, it may become part of one before it. */
static inline struct access_record *pending_next(struct rma_target *target)
{
    if (VECTOR_RESERVE(&target->pending, target->pending.count + 1))
        return &target->pending.items[target->pending.count];
    rma_note_out_of_memory();
    return NULL;
}

void pending_add_next(struct rma_target *target, bool may_join);

/* Reads are done once their data is here; writes are not. */
void pending_complete_locally(struct rma_target *target, uint64_t now);
/* The same for one call, whose first record was added at `hint` unless the list has changed. */
void pending_complete_call(struct rma_target *target, uint64_t issued, uint32_t hint);
void pending_complete(struct rma_target *target, uint64_t now);

/* Moves the records that are done to the history. */
void pending_retire(struct rma_target *target);
/* Completes and retires the target's only record, which has none to race with here. */
void pending_retire_alone(struct rma_target *target, uint64_t now);

/* Drops the records of buffers that lie in a window that goes away. */
void pending_forget_window(const struct rma_window *gone);

/* Of the history of all windows together, clocks included. */
enum { HISTORY_MAX_BYTES = 4 << 20 };

/* Takes over the record's references. */
void rma_history_add(struct rma_target *target, const struct access_record *record);
/* Fetches what rma_history_add will read for this record into the processor's cache. */
void rma_history_expect(const struct rma_target *target, const struct access_record *record);

/* Releases the target's history from `count` on. */
void rma_history_truncate(struct rma_target *target, uint32_t count);
void rma_history_clear(struct rma_window *rma);
/* Once a window's history is empty. */
void rma_history_restart(struct rma_window *rma);

void rma_history_note_dropped(void);
