/* The record of a request. */
#pragma once

#include "state/descriptors.h"

struct request {
    struct object object;
    bool is_persistent;
    bool is_active;
    bool is_done;           /* active, but complete: its buffers are the program's again */
    bool is_known_complete; /* to the program */
    bool cancel_requested;  /* which may fail: only the status tells */
    bool sends;             /* it is point-to-point, and may receive too */
    bool only_receives;     /* it is point-to-point */
    bool is_plain;          /* made by a plain transfer */
    bool has_references;    /* of a plain one: to a communicator or datatype of the program's */

    /* The libraries give one value to all operations that were complete at once. Which of them the
     * program means by that value is then a guess, and all of them are done when one is. */
    bool is_shared, was_listed_undone;
    atomic_bool is_grequest_complete;
    int array_index;
    _Atomic(struct request_array *) array; /* that lists it, or NULL */
    struct request *older;                 /* the ring of requests with this value */
    _Atomic(struct request *) newer;
    const void *home; /* where the program received the handle */
    uint64_t claim;   /* identifies the call that is working on it, or is 0 */
    struct request *next_undone;

    const struct stack *started_at;
    atomic_bool *ready_partitions; /* of a partitioned send */
    struct pending_buffer *pending_buffers;

    /* A copy of the descriptor that made the request, with its own copy of any array. The records
     * that it names are pinned; its raw handles and output pointers must not be used. NULL for a
     * plain transfer without an error, if no check across ranks will ask. */
    struct call *call;

    struct match *match;       /* see state/transport/ */
    struct rma_operation *rma; /* see state/rma/ */

    /* From here on, a recycled record starts as its last request left it. */
    uint8_t plain_access;    /* if `descriptor` is of a plain transfer: its buffer's enum access */
    bool is_home_in_fortran; /* so it is the program's integer, and no copy in a binding */
    int peer, tag;           /* these three are as a plain transfer was given them */
    MPI_Comm comm;
    struct request *next_ended;
    int64_t recorded_start; /* the number of its RECORD_START, or 0 */
    union request_descriptor {
        struct call call;
        struct transfer transfer;
        struct collective collective;
        struct rma_access rma_access;
        struct local_access local_access;
        struct general general;
    } * descriptor; /* the room for `call`, made when first needed and never freed */
};

/* Records the request that a successful call has made. NULL if memory ran out. */
struct request *request_create(struct call *call);
/* These two also list a shared request as undone, unless several threads have called MPI. */
struct request *request_create_plain_send(struct transfer *transfer);
struct request *request_create_plain_receive(struct transfer *transfer);
/* Files a persistent request under the handle that the library has replaced its old one with. */
void request_rename(struct request *request, MPI_Request handle);

/* The shared requests that are not done yet are pinned, and linked by next_undone. */
void request_list_undone_shared(struct request *request);
bool requests_have_undone_shared(void);
struct request *requests_take_undone_shared(void);
/* Unpins those of such a list up to the first that has no other pin, and returns that one. */
struct request *requests_unpin_undone(struct request *list);

/* NULL if it has no descriptor, or one of another kind. */
static inline struct transfer *request_transfer(const struct request *request)
{
    return request->call && request->call->function->descriptor == DESCRIPTOR_TRANSFER
               ? (struct transfer *)request->call
               : NULL;
}
