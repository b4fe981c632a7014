/* Waiting in our own code: it serves other ranks, backs off, and is known to deadlock proofs. */
#pragma once

#include "state/call.h"
#include "state/transport/wait_edges.h"

/* Put it first in a struct of your own. The callbacks run under peers_lock. */
struct wait {
    struct call *call;
    bool (*is_over)(struct wait *wait);
    /* Says who must act before is_over can become true. NULL, or no need at all, means unknown:
     * such a wait is never part of a deadlock. Called only after a long wait. */
    void (*list_wait_edges)(struct wait *wait, struct wait_edges *wait_edges);
    double time_limit; /* in seconds; 0 for none */

    double started_at;
    bool is_stalled;
    int thread_id;
    struct wait *prev, *next;
};

/* False if the time limit passed. Does not return if a deadlock is proven. */
bool wait_run(struct wait *wait);

/* The waits that have lasted more than a moment, oldest first. Hold peers_lock. */
struct wait *wait_first(void);
/* Grows whenever that list changes. */
uint64_t wait_activity(void);

/* Called under peers_lock in each round of such a wait, and with NULL now and then in between. */
extern void (*wait_idle_hook)(struct wait *wait, double now);

/* For each call that communicates: serves other ranks every so often, or now if `is_urgent`. Hold
 * peers_lock. */
void wait_serve_in_passing(bool is_urgent);

/* In seconds, from some fixed point. */
double peers_clock(void);

/* True while this thread looks at a request of the program's. An error raised meanwhile will be
 * raised again by the program's own call. */
extern _Thread_local bool peers_is_peeking;

/* MPI_Request_get_status. A request that failed counts as complete, with status->MPI_ERROR set. */
bool peers_peek(MPI_Request handle, MPI_Status *status);
