/* What stack.c keeps beside each interned stack for the cache of stack_capture.c. */
#pragma once

#include "symbols/stack.h"

#include <stdatomic.h>

/* Where a frame keeps its return address, and where its callees have saved its frame pointer if it
 * has one. Both are in bytes above the innermost frame. */
struct frame_slots {
    _Alignas(uint64_t) uint32_t return_address;
    uint32_t frame_pointer;
};

#define NO_FRAME_POINTER UINT32_MAX

/* The struct stack follows it. */
struct stack_record {
    uint32_t next; /* in its bucket, as an offset into the arena */
    atomic_uint walks;
    /* As last seen. It is only a hint, which threads may overwrite at any time. */
    _Atomic struct frame_slots slots[STACK_MAX_DEPTH];
};

static inline struct stack_record *stack_record_of(const struct stack *stack)
{
    return (struct stack_record *)stack - 1;
}
