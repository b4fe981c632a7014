/* The frames of the calling thread's stack (frames.c), and their variables (locals.c). */
#pragma once

#include "base/intervals.h"
#include "base/vector.h"
#include "state/call.h"
#include "state/memory/source_type.h"

enum frame_register { REGISTER_CFA, REGISTER_SP, REGISTER_FP, REGISTER_COUNT };

/* A function's frame while it makes one call. It is never freed. */
struct layout {
    bool is_fortran;
    bool names_every_array; /* so an array with no name here is the compiler's temporary */
    const struct call_locals *locals; /* NULL if it has none */
};

/* Never NULL: a function without debug information has no locals. */
const struct layout *layout_at(const void *return_address);

struct frame {
    const void *pc; /* where its function goes on when the call below returns */
    uintptr_t registers[REGISTER_COUNT];
    const struct layout *layout;
    const uintptr_t *return_slot; /* NULL if unknown */
    uintptr_t return_address;
    bool calls_mpi; /* itself, or through a language binding */
};

/* Whether both the call and the address are on the thread's own stack, and not a coroutine's. */
bool frames_cover(const struct call *call, uintptr_t address);

/* The frame that holds the address, among the call's callers. It may be out of date where the same
 * functions ran before with variable-length arrays of other sizes. NULL if there is none. */
const struct frame *frames_find(struct call *call, uintptr_t address);

/* The variable at the address, if it is in use for certain, and its bytes. Variables that share any
 * of those count as one, of no particular type. */
bool frame_find_local(const struct frame *frame, uintptr_t address, struct variable *variable,
                      struct interval *bytes);
/* Whether any variable may be there. */
bool frame_has_local_at(const struct frame *frame, uintptr_t address);

/* Whether the address is in a part of the stack that has been given up. */
bool frames_have_left(const struct call *call, uintptr_t address);
