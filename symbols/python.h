/* Python's own frames, for calls that come from mpi4py or from any other extension. */
#pragma once

#include "symbols/stack.h"

#include <stdbool.h>

extern struct python_binding {
    uintptr_t start, size;
} python_binding; /* where mpi4py's code is; empty without it */

/* Whether this process has an interpreter whose frames we can read. */
extern bool python_is_present;

void python_prepare(void);

static inline bool python_is_caller(const void *return_address)
{
    return (uintptr_t)return_address - python_binding.start < python_binding.size;
}

/* The Python frames, innermost first, and then mpi4py's; NULL if no Python code is running. It may
 * take the interpreter's lock, so call it while holding no lock of ours. */
const struct stack *python_stack(const void *return_address);

/* An extension's stack, with the Python frames that have led to it as its script. Takes no lock of
 * the interpreter's. */
const struct stack *python_add_script(const struct stack *native);
