/* The stacks of accesses, sent to each target once. Everything here needs rma_lock. */
#pragma once

#include "symbols/stack.h"

#include <stdbool.h>

struct access_site {
    uint64_t name;     /* a hash of `bytes`, so the same on every rank */
    uint64_t position; /* of the innermost call in its object file */
    const struct stack *stack;
    size_t size;
    const void *bytes; /* NULL for another rank's */
};

/* For one of this rank's stacks, or one that access_site_learn gave. NULL if memory ran out. */
const struct access_site *access_site_of(const struct stack *stack);

/* True if the rank has probably not been sent the site; it is then taken as sent. */
bool access_site_is_new_to(const struct access_site *site, int world_rank);

void access_site_learn(uint64_t name, uint64_t position, const void *bytes, size_t size);
/* NULL if it is unknown. */
const struct stack *access_site_stack(uint64_t name);
