/* Whose access has hit a watchpoint. */
#pragma once

#include "base/watchpoints.h"
#include "symbols/stack.h"
#include "symbols/thread_sample.h"

struct accessor {
    struct arch_access access;
    const struct stack *stack;
    /* Room for unwinding, which is too much for the caller's stack. */
    struct thread_state state;
    struct thread_sample sample;
};

/* False unless the access is understood, and was made by the program or in a copy that it asked
 * for. */
bool accessor_find(const struct watch_hit *hit, struct accessor *accessor);

/* Whether a collector or sanitizer that is linked into the program made it. Reads symbol tables. */
bool accessor_is_linked_runtime(const struct accessor *accessor);
