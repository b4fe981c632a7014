/* A line in a loop passes the same handles each time, and a buffer in one block of memory. Its plan
 * holds what was found out about those, until one of them may have been freed. With it, a few
 * comparisons show that a call is sound before it has begun: see flows.h. Only the main thread has
 * plans. */
#pragma once

#include "checks/memory/verdict.h"
#include "checks/overlap/overlap.h"
#include "interpose/flows/call.h"
#include "state/objects/registry.h"

enum { PLAN_BITS = 7, MISSES_FOR_NEW_PLAN = 16 };

struct plan {
    const void *return_address, *frame;
    MPI_Datatype type_handle;
    uint64_t handles_ended;
    const struct datatype *type; /* dense, and its data starts at the buffer's address */
    struct memory_verdict memory;
    unsigned misses; /* since it last served a call */

    /* For the flows that have these. An operation is a predefined one. */
    MPI_Comm comm;
    struct communicator *communicator;
    const struct object *operation;
};

/* Each buffer of each short flow has a table of its own. */
typedef struct plan plan_table[1 << PLAN_BITS];

/* The frame tells apart some of the callers of a wrapper. */
static ALWAYS_INLINE struct plan *plan_slot(struct plan *table, const struct call *call)
{
    return &table[hash_slot((uintptr_t)call->return_address + (uintptr_t)call->frame, PLAN_BITS)];
}

/* For a routine call. NULL unless there is a plan for this buffer's datatype and memory. */
static ALWAYS_INLINE struct plan *plan_find(struct plan *table, struct call *call,
                                            const struct buffer *buffer)
{
    struct plan *plan = plan_slot(table, call);
    int64_t bytes;
    return LIKELY(plan->return_address == call->return_address && plan->frame == call->frame &&
                  plan->type_handle == buffer->type_handle &&
                  plan->handles_ended == PEEK(registry_handles_ended) &&
                  !__builtin_mul_overflow(buffer->count, plan->type->size, &bytes) &&
                  memory_verdict_covers(&plan->memory, call, (uintptr_t)buffer->address, bytes))
               ? plan
               : NULL;
}

/* What may differ from call to call: the pending buffers, and the data. Sets the buffer's type and
 * access, and reports nothing. */
static ALWAYS_INLINE bool plan_accepts(struct plan *plan, struct call *call, struct buffer *buffer,
                                       enum access access)
{
    buffer->type = plan->type;
    buffer->access = access;
    if (UNLIKELY(plan->misses))
        plan->misses = 0;
    uintptr_t low = (uintptr_t)buffer->address, high = low + buffer->count * plan->type->size;
    return (LIKELY(overlap_is_far(call, buffer, low, high)) ||
            overlap_is_ruled_out(call, buffer)) &&
           (access != ACCESS_READ || LIKELY(memory_run_is_written(&plan->memory, low, high)));
}

/* For a buffer that has passed all checks. `handles_ended` is from before the call's handles were
 * found. A site whose plans never serve, such as one inside a binding, seldom gets a new one.
 * Returns NULL if none was made. */
static inline struct plan *plan_make(struct plan *table, struct call *call,
                                     const struct buffer *buffer, uint64_t handles_ended)
{
    struct plan *plan = plan_slot(table, call);
    if (call->thread != lifecycle.main_thread || lifecycle.is_under_valgrind ||
        !buffer->type->is_dense || buffer->type->true_lower_bound != 0 ||
        plan->misses++ % MISSES_FOR_NEW_PLAN != 0 ||
        !memory_verdict_find(call, buffer, &plan->memory))
        return NULL;
    plan->return_address = call->return_address;
    plan->frame = call->frame;
    plan->type_handle = buffer->type_handle;
    plan->handles_ended = handles_ended;
    plan->type = buffer->type;
    plan->communicator = call->communicator;
    plan->comm = call->communicator ? (MPI_Comm)call->communicator->object.value : MPI_COMM_NULL;
    return plan;
}
