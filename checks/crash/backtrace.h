/* The stack of a dying thread, and whose code its frames are. */
#pragma once

#include "state/signals.h"

enum { TRACE_DEPTH_MAX = 128 };

enum code_owner {
    CODE_OF_PROGRAM, /* with any library that is not named below */
    CODE_OF_RUNTIME, /* libc and the like, which fail on their callers' behalf */
    CODE_OF_MPI,
    CODE_OF_MPIGUARD,
};

/* The first frame is the faulting instruction plus one. A recursion is cut down to two rounds. */
struct backtrace {
    const void *frames[TRACE_DEPTH_MAX];
    unsigned depth;
    unsigned long omitted;
    bool is_in_abort;
    const struct passed_signal *outermost_signal; /* whose handler is still running, or NULL */
};

void backtrace_prepare(void);

/* Fills `trace` as it goes, so that it is usable even if the unwinding crashes or hangs. */
void backtrace_unwind(struct backtrace *trace, const struct thread_snapshot *snapshot);

enum code_owner code_owner_of(const void *frame);

/* The index of `frame`, or the depth. */
unsigned backtrace_find(const struct backtrace *trace, const void *frame);
