/* The calls that start, wait for, test, cancel and free requests. */
#include "interpose/messages/waiting.h"
#include "state/rma/order/unseen.h"

static void withdraw_handle(const struct completion *completion, int index)
{
    const struct match *match = index == MPI_UNDEFINED ? NULL : match_at(completion, index);
    if (match && match->receive)
        match->receive->has_handle = false;
}

static void withdraw_completed_handles(const struct completion *completion)
{
    if (UNLIKELY(completion->call.result != MPI_SUCCESS))
        completion_set_handles_usable(completion, true);
    else if (completion->flag && !*completion->flag)
        return;
    else if (completion->scope == SCOPE_ALL)
        completion_set_handles_usable(completion, false);
    else if (completion->scope == SCOPE_ANY)
        withdraw_handle(completion, *completion->index);
    else if (*completion->done_count != MPI_UNDEFINED)
        for (int done = 0; done < *completion->done_count; done++)
            withdraw_handle(completion, completion->indices[done]);
}

/* Before a call that may free handles. */
static void withdraw_handles(const struct completion *completion)
{
    if (!is_sparse(completion))
        completion_set_handles_usable(completion, false);
    else if (!completion->call.is_answered)
        posted_handles_in_doubt++;
}

static bool is_startable(const struct request *request)
{
    return request && request->is_persistent && request->match && !request->match->is_opaque;
}

/* Takes peers_lock once more, to keep it until after_start. */
static void start(struct completion *completion)
{
    peers_lock();
    for (int i = 0; i < completion->count; i++) {
        struct request *request = completion->requests[i];
        if (!is_startable(request) || request->is_active || request->match->is_starting)
            continue;
        request->match->is_starting = true;
        if (is_transfer(request))
            transfer_post(request->match, (struct transfer *)request->call);
        else
            collective_start(request);
    }
}

static void after_start(const struct completion *completion)
{
    for (int i = 0; i < completion->count; i++) {
        const struct request *request = completion->requests[i];
        if (!is_startable(request) || !request->match->is_starting)
            continue;
        request->match->is_starting = false;
        if (completion->call.result == MPI_SUCCESS) {
            if (can_peek_at(request))
                transfer_set_handle(request->match, completion->handles[i]);
            continue;
        }
        if (is_transfer(request) && completion->count > 1)
            pairing_lose_track(call_peers(request->call),
                               "MPI_Startall failed, and may have started some of its requests");
        if (is_transfer(request))
            transfer_undo(request->match, (struct transfer *)request->call);
        match_reset(request->match);
    }
    peers_unlock();
}

static void cancel(const struct completion *completion)
{
    struct match *match = match_at(completion, 0);
    if (!match)
        return;
    match->may_be_cancelled = true;
    if (match->send_number) /* it gets no step, although it may be synchronous and succeed */
        history_note_always_unseen();
    if (match->receive)
        match->receive->may_be_cancelled = true;
}

/* This is the last chance to see a status. */
static void free_while_active(const struct completion *completion)
{
    struct match *match = match_at(completion, 0);
    MPI_Status status;
    if (!match || !match->receive)
        return;
    if (!match_peek(match, completion->handles[0], &status) && match->may_be_cancelled)
        pairing_lose_track(match->receive->group,
                           "a receive was freed while it was being cancelled");
    match_reset(match);
}

void matching_before_completion(struct completion *completion)
{
    if (UNLIKELY(!channel_is_open() || !completion->requests || completion->count <= 0))
        return;
    peers_lock();
    wait_serve_in_passing(false);
    if (completion->kind == COMPLETION_START) {
        start(completion);
    } else if (completion->kind == COMPLETION_CANCEL) {
        cancel(completion);
    } else if (completion->kind == COMPLETION_FREE) {
        free_while_active(completion);
    } else if (completion->kind == COMPLETION_TEST ||
               (completion->kind == COMPLETION_WAIT && !waiting_run(completion))) {
        withdraw_handles(completion);
    }
    peers_unlock();
}

void matching_after_completion(struct completion *completion)
{
    if (UNLIKELY(!channel_is_open() || !completion->requests || completion->count <= 0))
        return;
    bool are_all_gone = completion->kind == COMPLETION_WAIT && waits_for_all(completion) &&
                        completion->call.result == MPI_SUCCESS;
    if (are_all_gone)
        return;
    if (UNLIKELY(piggybacks_enabled) && completion->flag && !*completion->flag)
        unseen_note_polling();
    peers_lock();
    if (completion->kind == COMPLETION_START) {
        after_start(completion);
    } else if (is_sparse(completion)) {
        withdraw_completed_handles(completion);
        posted_handles_in_doubt--;
    } else if (completion->kind == COMPLETION_WAIT || completion->kind == COMPLETION_TEST) {
        completion_set_handles_usable(completion, true);
    }
    peers_unlock();
}

static int error_of(const struct call *call, const MPI_Status *status)
{
    int class = MPI_SUCCESS;
    if (UNLIKELY(call->result != MPI_SUCCESS))
        PMPI_Error_class(call->result, &class);
    return class == MPI_ERR_IN_STATUS && status ? status->MPI_ERROR : call->result;
}

static NOINLINE void finish(struct call *call, struct request *request, const MPI_Status *status)
{
    const struct completion *completion = (const struct completion *)call;
    bool depends_on_timing = call->function->descriptor != DESCRIPTOR_COMPLETION ||
                             completion->kind != COMPLETION_WAIT || !waits_for_all(completion);
    int error = error_of(call, status);
    if (is_transfer(request))
        transfer_finish(call, request->match, (struct transfer *)request->call, status, error,
                        depends_on_timing);
    else if (request->call->function->flags & FUNCTION_COLLECTIVE)
        collective_finish(call, request->match, request->call, error);

    if (!request->is_persistent) {
        match_destroy(&request->match);
    } else if (is_startable(request)) {
        peers_lock();
        match_reset(request->match);
        peers_unlock();
    }
}

/* Most requests were seen to complete while the call waited in our code. */
static ALWAYS_INLINE bool release_if_finished(struct request *request)
{
    struct match *match = request->match;
    peers_lock();
    bool is_finished = match->is_complete && match->has_steps && !match->comparison &&
                       !request->is_persistent && !match_needs_more(match);
    if (is_finished) {
        match_recycle(match);
        request->match = NULL;
    }
    peers_unlock();
    return is_finished;
}

ALWAYS_INLINE void matching_request_completed(struct call *call, struct request *request,
                                              const MPI_Status *status)
{
    if (UNLIKELY(!channel_is_open() || !request->call))
        return;
    if (request->is_shared &&
        (request->match ? request->match->send_number : request->is_plain && request->sends))
        return; /* the program may wait for it only later; see shared_sends.c */
    if (!request->match || call->result != MPI_SUCCESS || !release_if_finished(request))
        finish(call, request, status);
}
