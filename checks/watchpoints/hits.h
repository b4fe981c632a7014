/* The program's loads and stores that hit a watchpoint: buffer-in-use, and a record for rma-race.
 */
#pragma once

#include "checks/watchpoints/accessor.h"
#include "state/call.h"

/* The hits that a thread has made since its last call. `blamed` starts as NULL for each such run.
 */
struct hits {
    const void *blamed; /* the pending buffer of the last finding, which gets no second one */
    struct accessor accessor;
};

/* As `call` begins. What is pending from this thread's calls was then pending at the hit too. */
void hits_judge(struct hits *hits, const struct watch_hit *hit, struct call *call);
