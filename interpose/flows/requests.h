/* The life of a request, from the call that makes it to the one that ends it. */
#pragma once

#include "interpose/flows/call.h"
#include "interpose/objects/lifetime.h"
#include "state/objects/journal.h"

/* Records the request, if the call is of a kind that makes one and has succeeded. */
static inline void request_record(struct call *call)
{
    if (!call->request_handle)
        return;
    journal_settle();
    if (call_succeeded(call) && *call->request_handle != MPI_REQUEST_NULL)
        call->request = request_create(call);
}

void request_admit_shared(struct call *call, struct request *request);

/* Of a new, active request. False if it counts as done, and so has no pending buffers. */
static inline bool request_begin_pending(struct call *call, struct request *request)
{
    if (request->is_shared && UNLIKELY(!request->was_listed_undone))
        request_admit_shared(call, request);
    return !request->is_done;
}

void request_launch_active(struct call *call, struct request *request);

/* Once every check has seen the call: its buffers pass to MPI. */
static inline void request_launch(struct call *call)
{
    if (call->request && !call->request->is_persistent)
        request_launch_active(call, call->request);
}

/* A persistent request was started. */
void request_activate(struct call *call, struct request *request);

/* The program learns that the operation is complete. `status` may be NULL. */
void request_finish(struct call *call, struct request *request, const MPI_Status *status);

/* The same for every active request of a wait or a test, which is inactive afterwards. */
void requests_finish_all(struct completion *completion);

/* At the end of a call on requests: ends those whose handles it has set to null. */
void requests_release(struct completion *completion);
