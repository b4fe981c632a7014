/* Where memory was obtained or released. */
#pragma once

#include "state/memory/heap.h"
#include "symbols/stack.h"

/* For the allocator hooks: the whole stack, until too many different ones have been kept. */
heap_site site_capture(const void *return_address, const void *frame);

static inline heap_site site_of_stack(const struct stack *stack)
{
    return (heap_site)stack | SITE_IS_STACK;
}

/* NULL for a site of 0. */
const struct stack *site_stack(heap_site site);

/* The innermost return address. */
const void *site_address(heap_site site);
/* Whether the stack, which may be NULL, passes through the site. */
bool site_is_on(heap_site site, const struct stack *stack);
