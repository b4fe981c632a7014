/* Walks the calling thread's stack from the inside out, starting among our own frames. */
#pragma once

#include "base/intervals.h"
#include "symbols/frame_rule.h"

/* A function's frame while it makes a call. */
struct unwound_frame {
    uintptr_t pc; /* where it goes on after that call */
    uintptr_t sp, fp, cfa;
    uintptr_t return_address;
    const uintptr_t *return_slot; /* NULL if unknown */
    const uintptr_t *fp_slot;     /* where its callees have saved `fp`; NULL if they have not */
    bool is_signal_frame;
    bool is_guessed; /* by the library, since its code has no unwind table */
};

/* Returns whether to go on. The outermost frame returns nowhere, and is not visited. */
typedef bool frame_visitor(const struct unwound_frame *frame, void *context);

/* Takes a few nanoseconds a frame, and no system call. False if it came to a frame that only the
 * library can leave, or if the thread is not prepared or not on its own stack. */
bool unwind_by_rules(frame_visitor *visit, void *context);

/* The rule of the frame that goes on at `pc`, for a prepared thread that unwinds another. Unless it
 * is NULL, `function` gets the start of that frame's code. */
struct frame_rule unwind_rule_at(uintptr_t pc, uintptr_t *function);

/* libunwind makes system calls for each frame. */
void unwind_by_library(frame_visitor *visit, void *context);

/* Not for an allocator hook: libc may be allocating with the lock that this needs. */
void unwind_prepare_thread(void);

/* The calling thread's own stack as far as it may grow; empty if unknown. It is slow, and not for
 * an allocator hook either. */
struct interval unwind_stack_bounds(void);
