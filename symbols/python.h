/* Python's own frames for calls that come from mpi4py, read through the interpreter's API. */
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

/* The Python frames, innermost first, and then mpi4py's; NULL if no Python code is running. It
 * takes the interpreter's lock, so call it while holding no lock of ours. */
const struct stack *python_stack(const void *return_address);
