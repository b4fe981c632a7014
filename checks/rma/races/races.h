/* rma-race. These need order_lock. */
#pragma once

#include "checks/rma/races/order.h"
#include "state/rma/rma_window.h"

/* Which accesses to the same bytes need to be ordered, by the standard's rules. */

enum conflict {
    CONFLICT_NONE,
    CONFLICT_PLAIN,      /* one writes, and they are not both atomic */
    CONFLICT_TYPES,      /* atomics on different basic types */
    CONFLICT_ALIGNMENT,  /* atomics whose elements overlap in part */
    CONFLICT_OPERATIONS, /* atomics that the hint accumulate_ops keeps apart */
    CONFLICT_ORDERING,   /* atomics of one origin that the hint accumulate_ordering lets swap */
};

/* For accesses whose spans meet. Gives the first byte that they share. */
enum conflict conflict_between(const struct access_record *a, const struct access_record *b,
                               int64_t *address);

/* For CONFLICT_ORDERING: may these two swap, and would that change a value? */
bool conflict_may_swap(const struct access_record *earlier, const struct access_record *later);

/* See struct sweep. */
uint64_t conflict_class(const struct access_record *record);

uint8_t atomic_op_of(const struct rma_access *access);
const char *atomic_op_name(uint8_t op);

/* Says what the call does to `count` items at its target. The record borrows the type. */
static inline void record_describe_target(struct access_record *record,
                                          const struct rma_access *access, int64_t count)
{
    record->kind = access->kind == RMA_GET ? RECORD_READ : RECORD_WRITE;
    if (access->kind >= RMA_ACCUMULATE) {
        record->kind = RECORD_ATOMIC;
        record->op = atomic_op_of(access);
        record->fetches = access->kind != RMA_ACCUMULATE;
    }
    if (record->kind == RECORD_ATOMIC ||
        !region_is_run((struct region){NULL, count, access->target.type})) {
        record->type = access->target.type;
        record->count = count;
    }
}

/* Compares this rank's accesses to one target, and moves those that are done to the history. */
void races_check_and_retire(struct rma_target *target);

/* For a load, store or buffer of this rank's in the owner's part of local->window: fills in its
 * epoch, and compares it with this rank's accesses to the owner that are under way. */
void races_note_local_access(struct access_record *local, const struct rma_target *owner);

/* A buffer of any MPI call that lies in a window is an access to that window too. Those of a
 * one-sided call get a record like `model`, which stays pending with its access to `target`. */
bool local_buffers_may_be_in_window(const struct call *one_sided);
void local_buffers_of_access(const struct rma_access *access, struct rma_target *target,
                             const struct access_record *model);
/* What a message or collective sends is read before it passes order on, and what it receives is
 * written after it has taken order in. `status` is NULL for a collective. */
void local_buffers_sent(struct call *call);
void local_buffers_received(struct call *call, const MPI_Status *status);

/* Among the sorted accesses of different ranks that reached this one. */
void races_check_arrived(struct access_record *records, uint32_t count, struct order *order);

struct race {
    struct unordered pair;
    enum conflict conflict;
    int64_t address;     /* their first common byte, measured as they are */
    int target;          /* a rank of the window of pair.a */
    struct order *order; /* NULL if both are this rank's */
};

void race_report(const struct race *race);
