/* The record of a request, and how the calls on requests find it. */
#pragma once

#include "state/descriptors.h"

struct request {
    struct object object;
    bool is_persistent;
    bool is_active;
    bool is_done;           /* active, but complete: its buffers are the program's again */
    bool is_known_complete; /* to the program */
    bool cancel_requested;  /* which may fail: only the status tells */
    const struct stack *started_at;
    _Atomic(struct thread *) waiting_thread;

    /* The libraries give one value to all operations that were complete at once. Which of them the
     * program means by that value is then a guess, and all of them are done when one is. */
    bool is_shared;
    struct request *next_undone;
    struct request *older; /* the ring of requests with this value */
    _Atomic(struct request *) newer;
    const MPI_Request *home; /* where the program received the handle */
    uint64_t claim;          /* identifies the call that is working on it, or is 0 */

    atomic_bool is_grequest_complete;
    atomic_bool *ready_partitions; /* of a partitioned send */
    struct pending_buffer *pending_buffers;

    /* A copy of the descriptor that made the request, with its own copy of any array. The records
     * that it names are pinned; its raw handles and output pointers must not be used. */
    struct call *call;

    struct match *match;       /* see state/transport/ */
    struct rma_operation *rma; /* see state/rma/ */

    union request_descriptor {
        struct call call;
        struct transfer transfer;
        struct collective collective;
        struct rma_access rma_access;
        struct local_access local_access;
        struct general general;
    } descriptor;
};

/* Records the request that a successful call has made. NULL if memory ran out. */
struct request *request_create(struct call *call);
/* Files a persistent request under the handle that the library has replaced its old one with. */
void request_rename(struct request *request, MPI_Request handle);

/* Finds and claims the record of each handle. The record of a freed request is found too.
 * Returns the index of a handle given twice, or -1. */
int requests_claim(struct completion *completion);
/* Gives up the claims. Moves the requests whose handles the call has set to null to the front of
 * completion.requests, and returns their number. The caller unpins each. */
int requests_unclaim(struct completion *completion);

void request_list_undone_shared(struct request *request);
/* Takes the list of shared requests that are not done yet. The caller unpins each. */
struct request *requests_take_undone_shared(void);

/* Needs the table's lock held. */
void request_descriptor_copy(struct request *request, struct call *call);
/* Frees the copy's arrays and datatypes. The caller unpins what it gets in `pinned`, or NULLs. */
enum { REQUEST_MAX_PINNED = 3 };
void request_descriptor_release(struct request *request, struct object *pinned[REQUEST_MAX_PINNED]);

static inline struct transfer *request_transfer(const struct request *request)
{
    return request->call->function->descriptor == DESCRIPTOR_TRANSFER
               ? (struct transfer *)request->call
               : NULL;
}
