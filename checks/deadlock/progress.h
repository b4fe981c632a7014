/* Whether a thread that repeats a test or a probe gets anywhere meanwhile. */
#pragma once

#include "state/call.h"

#include <sys/resource.h>

/* Of one thread, since its last window of time was closed. */
struct progress {
    bool has_communicated;
    uint64_t position; /* in its flight recorder */
    uint64_t polls, requests, signature;
    int most_complete;
    struct rusage usage;
};

void progress_note_poll(struct progress *progress, const struct call *call);
/* Whether the thread has computed, or the rank has communicated, in that window. */
bool progress_close_window(struct progress *progress, const struct call *call);
