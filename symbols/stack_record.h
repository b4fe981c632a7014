/* What stack.c keeps beside each interned stack. */
#pragma once

#include "symbols/stack.h"

#include <stdatomic.h>

/* The struct stack follows it. */
struct stack_record {
    uint32_t next;     /* in its bucket, as an offset into the arena */
    atomic_uint walks; /* by libunwind, for the cache of stack_capture.c */
};

static inline struct stack_record *stack_record_of(const struct stack *stack)
{
    return (struct stack_record *)stack - 1;
}
