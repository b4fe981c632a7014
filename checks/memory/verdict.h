/* What the cache of validated buffers knows of a call site, for a flow to keep. */
#pragma once

#include "state/call.h"

/* Any aligned run in [low, high) passes with one datatype, until the counter changes. */
struct memory_verdict {
    const _Atomic uint64_t *counter;
    uint64_t counted;
    uintptr_t minus_low; /* so that a leak checker sees no pointer */
    size_t size;
    const struct stack *stack; /* if it is on the stack, whose layout depends on the callers */
    uint8_t alignment_mask;
    bool is_scanned; /* so data that MPI reads must pass memory_run_is_written too */
};

/* For a call's one plain buffer. False if there is no such verdict. */
bool memory_verdict_find(const struct call *call, const struct buffer *buffer,
                         struct memory_verdict *verdict);

bool memory_run_is_written(const struct call *call, uintptr_t low, uintptr_t high);

/* `bytes` is below 2^63. */
static ALWAYS_INLINE bool memory_verdict_covers(const struct memory_verdict *verdict,
                                                struct call *call, uintptr_t low, size_t bytes)
{
    uintptr_t offset = low + verdict->minus_low;
    return offset < verdict->size && offset + bytes <= verdict->size &&
           !(low & verdict->alignment_mask) && verdict->counted == PEEK(*verdict->counter) &&
           (!verdict->stack || verdict->stack == call_stack(call));
}
