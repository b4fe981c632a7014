/* crash. Decides what the end of this process means: a crash, the consequence of something that has
 * been reported, or someone else's wish, of which only the rank's position is noted. */
#pragma once

#include "state/signals.h"

enum process_end {
    END_BY_SIGNAL,
    END_IF_IN_ABORT, /* a handler of SIGABRT has returned, which abort() does not accept */
    END_REQUESTED,   /* but the program has a handler, and may well live on */
    END_BY_MPI_ABORT,
    END_BY_NESTED_ABORT, /* the library's own MPI_Abort, or a signal handler's */
    END_BY_EXIT,
};

/* Looks up what cannot be looked up in a signal handler. */
void crash_prepare(void);

/* These log whatever is due, once for each process. They are async-signal-safe, and return in
 * bounded time. `code` is what MPI_Abort or exit was given. */
void crash_check_signal(enum process_end end, struct thread_snapshot snapshot);
void crash_check_exit(enum process_end end, int code);
