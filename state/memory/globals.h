/* Variables with static storage, from the symbol table and debug information. */
#pragma once

#include "state/memory/variable.h"
#include "symbols/stack.h"

struct global {
    uintptr_t low, high;
    bool is_writable;
    bool is_named; /* if not, this is a stretch of an object's data that no symbol covers */
    struct variable variable;
};

/* False if the address is in no loaded object. In an object with much debug information, a type is
 * looked for only in the source files on `stack`. */
bool global_find(uintptr_t address, const struct stack *stack, struct global *global);
