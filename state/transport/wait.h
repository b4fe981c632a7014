/* The waits that this rank's threads are in, as the deadlock checks see them. checks/wait.h does
 * the waiting. */
#pragma once

#include "base/seconds.h"
#include "state/call.h"
#include "state/transport/wait_edges.h"

/* The callbacks run under peers_lock. */
struct wait {
    struct call *call;
    bool (*is_over)(struct wait *wait);
    /* Says who must act before is_over can become true. If it is NULL or adds no edge, that is
     * unknown, and the wait is never part of a deadlock. Called only after a long wait. */
    void (*list_wait_edges)(struct wait *wait, struct wait_edges *edges);
    void *subject;     /* for the callbacks */
    double time_limit; /* in seconds; 0 for none */

    double started_at;
    int thread_id;
    struct wait *prev, *next;
};

/* Those that have lasted more than a moment, oldest first. Hold peers_lock. */
extern struct wait *wait_list;
/* Grows whenever that list changes. */
extern uint64_t wait_activity;

/* While there are any, no waiting thread sleeps: other ranks' one-sided calls may each need this
 * rank to enter the library, and would take a whole sleep apiece. */
extern atomic_int wait_open_windows;

/* True while this thread looks at a request of the program's. An error raised meanwhile will be
 * raised again by the program's own call. */
extern _Thread_local bool peers_is_peeking;

/* MPI_Request_get_status. A request that failed counts as complete, with status->MPI_ERROR set. */
static inline bool peers_peek(MPI_Request handle, MPI_Status *status)
{
    int is_complete = 0;
    /* The libraries leave alone the fields that a request has no use for. */
    *status = (MPI_Status){.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
    peers_is_peeking = true;
    int result = PMPI_Request_get_status(handle, &is_complete, status);
    peers_is_peeking = false;
    status->MPI_ERROR = result;
    return is_complete || result != MPI_SUCCESS;
}
