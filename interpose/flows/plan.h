/* A line in a loop sends or receives with the same communicator and datatype each time, in one
 * block of memory. Its plan holds what was found out about those three, until one of them may have
 * been freed. Only the main thread has plans. */
#pragma once

#include "checks/memory/verdict.h"
#include "state/descriptors.h"
#include "state/lifecycle.h"
#include "state/objects/registry.h"

enum { PLAN_BITS = 7 };

struct plan {
    const void *return_address;
    MPI_Comm comm;
    MPI_Datatype type_handle;
    uint64_t handles_ended;
    struct communicator *communicator;
    const struct datatype *type; /* dense, and its data starts at the buffer's address */
    struct memory_verdict memory;
};

static inline struct plan *plan_slot(const struct call *call, enum access access)
{
    static struct plan plans[2][1 << PLAN_BITS];
    return &plans[access == ACCESS_READ][hash_slot((uintptr_t)call->return_address, PLAN_BITS)];
}

/* NULL unless there is one for this call's handles and memory. */
static ALWAYS_INLINE const struct plan *plan_find(struct transfer *transfer, enum access access)
{
    struct call *call = &transfer->call;
    const struct buffer *buffer = transfer_plain_buffer(transfer, access);
    const struct plan *plan = plan_slot(call, access);
    int64_t bytes;
    return LIKELY(call->thread == lifecycle.main_thread &&
                  plan->return_address == call->return_address && plan->comm == transfer->comm &&
                  plan->type_handle == buffer->type_handle &&
                  plan->handles_ended == PEEK(registry_handles_ended) &&
                  !__builtin_mul_overflow(buffer->count, plan->type->size, &bytes) && bytes > 0 &&
                  memory_verdict_covers(&plan->memory, call, (uintptr_t)buffer->address, bytes))
               ? plan
               : NULL;
}

/* For a call that has passed all checks. `handles_ended` is from before its handles were found. */
static inline void plan_make(struct transfer *transfer, enum access access, uint64_t handles_ended)
{
    const struct call *call = &transfer->call;
    const struct buffer *buffer = transfer_plain_buffer(transfer, access);
    struct memory_verdict memory;
    if (call->thread == lifecycle.main_thread && buffer->type->is_dense &&
        buffer->type->true_lower_bound == 0 && memory_verdict_find(call, buffer, &memory))
        *plan_slot(call, access) = (struct plan){call->return_address,
                                                 transfer->comm,
                                                 buffer->type_handle,
                                                 handles_ended,
                                                 call->communicator,
                                                 buffer->type,
                                                 memory};
}
