/* Python's own frames for calls that come from mpi4py, through the interpreter's public functions.
 */
#pragma once

#include "symbols/stack.h"

#include <stdbool.h>

extern struct python_binding {
    uintptr_t start, size;
} python_binding; /* where mpi4py's code is; empty without it */

void python_prepare(void);

static inline bool python_is_caller(const void *return_address)
{
    return (uintptr_t)return_address - python_binding.start < python_binding.size;
}

/* python_stack takes the interpreter's lock. If this is true, another thread may hold that and
 * wait for a lock of ours, so the stack must be captured before any of ours is taken. */
bool python_has_other_threads(void);

/* The Python frames, innermost first, and then mpi4py's; NULL if no Python code is running. */
const struct stack *python_stack(const void *return_address);
