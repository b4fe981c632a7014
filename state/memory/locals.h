/* The variables of a stack frame, from debug information. */
#pragma once

#include "base/vector.h"
#include "state/memory/source_type.h"

#include <stdint.h>

enum frame_register { REGISTER_CFA, REGISTER_SP, REGISTER_FP, REGISTER_COUNT };

struct local {
    struct variable variable;
    enum frame_register base;
    int64_t offset;
    bool is_live; /* for certain; otherwise its slot may hold it, or something else */
};

/* A function's frame while it makes one call. It is never freed. */
struct layout {
    bool is_fortran;
    bool names_every_array; /* so an array with no name here is the compiler's temporary */
    VECTOR(struct local) locals;
};

/* Never NULL: a function without debug information has no locals. */
const struct layout *layout_at(const void *return_address);
