/* Stacks as bytes that mean the same in another rank, whatever its address space looks like. */
#pragma once

#include "symbols/stack.h"

enum { STACK_EXPORT_MAX_BYTES = 4096 };

/* Returns the number of bytes used; outer frames that do not fit are left out. */
size_t stack_export(const struct stack *stack, void *bytes, size_t capacity);

/* The result is good for findings only: its frames are not addresses of this process. */
const struct stack *stack_import(const void *bytes, size_t size);
