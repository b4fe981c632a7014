#include "state/memory/sites.h"

#include "state/thread.h"

#include <limits.h>

/* Stacks are never freed, and an interpreter allocates from ever new ones. */
enum { DISTINCT_STACKS_MAX = 6000, SEEN_BITS = 1 << 16 };

struct heap *heap;

static atomic_uchar seen[SEEN_BITS / CHAR_BIT];
static atomic_uint distinct_stacks;
static _Thread_local volatile bool is_capturing;

/* TSan allocates in a new thread before it can watch that thread. */
__attribute__((no_sanitize("thread"))) heap_site site_capture(const void *return_address,
                                                              const void *frame)
{
    /* Another thread may have too little stack for the unwinder, or hold a lock that it needs. */
    if (!this_thread || is_capturing || distinct_stacks >= DISTINCT_STACKS_MAX)
        return (heap_site)return_address;
    is_capturing = true;
    const struct stack *stack = stack_capture(return_address, frame);
    is_capturing = false;

    atomic_uchar *byte = &seen[stack->hash % SEEN_BITS / CHAR_BIT];
    unsigned char bit = 1U << stack->hash % CHAR_BIT;
    if (!(*byte & bit) && !(atomic_fetch_or(byte, bit) & bit))
        distinct_stacks++;
    return stack->depth ? site_of_stack(stack) : (heap_site)return_address;
}

const struct stack *site_stack(heap_site site)
{
    if (site & SITE_IS_STACK)
        return (const struct stack *)(site & ~SITE_IS_STACK);
    const void *return_address = (const void *)site;
    return site ? stack_intern(&return_address, 1) : NULL;
}

const void *site_address(heap_site site)
{
    return site & SITE_IS_STACK ? site_stack(site)->frames[0] : (const void *)site;
}

bool site_is_on(heap_site site, const struct stack *stack)
{
    /* Valgrind gives the last byte of a call, and not the first after it. */
    for (unsigned i = 0; stack && i < stack->depth; i++)
        if ((uintptr_t)site_address(site) - (uintptr_t)stack->frames[i] <= 1)
            return true;
    return false;
}
