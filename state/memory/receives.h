/* The calls that were lately given memory to fill, so that data which is still unwritten afterwards
 * can be traced to them. Paint in such memory gets the tint of the call's site, which stays with it
 * through copies and floating-point arithmetic. */
#pragma once

#include "state/call.h"
#include "state/memory/storage.h"

struct receive {
    const struct function *function;
    const struct stack *stack;
    uintptr_t low, high;
    uintptr_t object_low; /* of its block or variable */
    heap_site allocated_at;
    unsigned tint;        /* 0 if its buffer held no paint */
    bool may_be_short;    /* it may fill only a part of its buffer */
    bool is_nonblocking;  /* it fills its buffer some time after the call */
    bool has_fresh_pages; /* or other unwritten memory that has no paint */
    bool shares_tint;     /* another site had its tint before */
};

/* Whether this site's buffers are still worth a search for paint. Counts this one. */
bool receives_may_examine(const struct stack *stack, size_t bytes);
/* Returns the tint for its buffer; 0 unless `has_paint`. */
unsigned receives_add(struct receive receive, bool has_paint);

/* The last receive into this address of this storage. */
bool receives_find_at(uintptr_t address, const struct storage *storage, struct receive *receive);
/* The last receive with this tint. False if none has had it. */
bool receives_find_tinted(unsigned tint, struct receive *receive);

/* Whether a word that matches the paint can be paint: not every tint is in use. */
bool receives_allow_word(uint32_t word);
