/* Holds a buffer against the memory that it lies in. Nothing here reads that memory. */
#pragma once

#include "checks/memory/types.h"

enum fault_kind {
    FAULT_NONE,
    FAULT_UNUSABLE, /* `storage` says why */
    FAULT_READ_ONLY,
    FAULT_OVERFLOW,
    FAULT_UNDERFLOW,
};

struct survey {
    bool is_opaque;
    bool is_on_stack;
    bool is_scanned; /* what is unwritten in it can be told */
    bool has_fresh_pages;
    bool is_in_one_storage;

    enum fault_kind fault;
    struct storage storage; /* the one, or the one at fault */
    uintptr_t low, high;    /* the data that is at fault */

    struct type_conflict conflict; /* counts only if there is no fault */
};

/* An error that it finds is confirmed without caches. `described` is the call that was given the
 * buffer, which may be an earlier one; NULL if a conflict of types is of no interest. */
void survey_buffer(struct call *call, struct call *described, const struct buffer *buffer,
                   struct survey *survey);
