/* The calls that start, wait for, test, cancel and free requests. */
#include "interpose/messages/match.h"
#include "state/lifecycle.h"
#include "state/rma/order/unseen.h"

/* Each peek at an incomplete request drives the library's progress engine once. */
enum { MAX_PEEKED_ALTERNATIVES = 4 };
/* A program may call again and again with one long array, for one request at a time. */
enum { MAX_ARRAY_VISITED = 16 };
/* The records of their senders must not pile up while very many receives are found complete. */
enum { REQUESTS_BETWEEN_POLLS = 1024 };

/* The subject of a wait that peeks. */
struct progress {
    int next; /* the first request that is not known to be complete */
    unsigned complete_count;
    bool has_truncation;
};

static bool is_transfer(const struct request *request)
{
    return request->call->function->descriptor == DESCRIPTOR_TRANSFER;
}

static bool waits_for_all(const struct completion *completion)
{
    return completion->scope == SCOPE_ONE || completion->scope == SCOPE_ALL ||
           completion->count == 1;
}

/* For such a call we visit only the requests that it completes, unless it has to wait. */
static bool is_sparse(const struct completion *completion)
{
    return completion->count > MAX_ARRAY_VISITED &&
           (completion->kind == COMPLETION_TEST ||
            (completion->kind == COMPLETION_WAIT && !waits_for_all(completion)));
}

static inline struct match *match_at(const struct completion *completion, int index)
{
    const struct request *request = completion->requests[index];
    return request && request->is_active && !request->is_done && !request->is_shared
               ? request->match
               : NULL;
}

static bool can_peek_at(const struct request *request)
{
    return !library_has(QUIRK_PEEK_COMPLETES_PERSISTENT) || !request->is_persistent;
}

static bool can_peek_at_all(const struct completion *completion)
{
    for (int i = 0; library_has(QUIRK_PEEK_COMPLETES_PERSISTENT) && i < completion->count; i++)
        if (match_at(completion, i) && !can_peek_at(completion->requests[i]))
            return false;
    return true;
}

/* Some requests, such as those of files, advance only while the library itself waits for them. */
static bool can_be_watched(const struct completion *completion)
{
    bool has_any = false, wants_all = waits_for_all(completion);
    for (int i = 0; i < completion->count; i++) {
        const struct request *request = completion->requests[i];
        if (LIKELY(wants_all && request && request->is_plain && request->match))
            continue;
        if (!request ? completion->handles[i] == MPI_REQUEST_NULL : !request->is_active)
            continue;
        if (request && (request->is_done || request->is_shared) && wants_all)
            continue;
        const struct match *match = match_at(completion, i);
        /* MPICH 5 fails an MPI_Testall of a persistent collective. */
        if (!match || match->is_opaque || (!can_peek_at(request) && !is_transfer(request)))
            return false;
        has_any = true;
    }
    return (has_any || wants_all) && (!lifecycle.has_tool_below || can_peek_at_all(completion));
}

static ALWAYS_INLINE bool peek_at(const struct completion *completion, int index,
                                  struct match *match)
{
    MPI_Status status;
    if (can_peek_at(completion->requests[index]) &&
        match_peek(match, completion->handles[index], &status))
        return true;
    if (UNLIKELY(match->comparison))
        collective_still_pending(match);
    return false;
}

static bool may_be_truncated(const struct match *match)
{
    return match->receive && (match->receive->is_truncated || match->receive->is_reported);
}

static bool all_are_complete(struct wait *wait)
{
    const struct completion *completion = (const struct completion *)wait->call;
    struct progress *progress = wait->subject;
    for (int index = progress->next; index < completion->count; index++) {
        struct match *match = match_at(completion, index);
        if (!match)
            continue;
        if (!peek_at(completion, index, match)) {
            progress->next = index;
            return false;
        }
        match_add_steps(match, completion->requests[index]->call, false);
        if (UNLIKELY(may_be_truncated(match)))
            progress->has_truncation = true;
        if (UNLIKELY(++progress->complete_count % REQUESTS_BETWEEN_POLLS == 0))
            channel_poll();
    }
    progress->next = completion->count;
    return true;
}

static bool any_is_complete(struct wait *wait)
{
    const struct completion *completion = (struct completion *)wait->call;
    for (int i = 0; i < completion->count; i++) {
        struct match *match = match_at(completion, i);
        if (match && peek_at(completion, i, match))
            return true;
    }
    return false;
}

/* Makes the test call that goes with the wait, in place of that wait. */
static bool test_completes(struct wait *wait)
{
    struct completion *completion = (struct completion *)wait->call;
    struct call *call = &completion->call;
    int is_over = 0;
    if (completion->scope == SCOPE_ONE) {
        call->result = PMPI_Test(completion->handles, &is_over, completion->statuses);
    } else if (completion->scope == SCOPE_ALL) {
        call->result =
            PMPI_Testall(completion->count, completion->handles, &is_over, completion->statuses);
    } else if (completion->scope == SCOPE_ANY) {
        call->result = PMPI_Testany(completion->count, completion->handles, completion->index,
                                    &is_over, completion->statuses);
    } else {
        call->result = PMPI_Testsome(completion->count, completion->handles, completion->done_count,
                                     completion->indices, completion->statuses);
        is_over = *completion->done_count != 0;
    }
    return call->is_answered = is_over || call->result != MPI_SUCCESS;
}

/* Leaves the handles in doubt once it has succeeded. */
static bool sparse_test_completes(struct wait *wait)
{
    posted_handles_in_doubt++;
    if (test_completes(wait))
        return true;
    posted_handles_in_doubt--;
    return false;
}

/* A test of several requests does not say which are complete. For a receive, the pairing does. */
static bool may_be_complete_unseen(const struct completion *completion, int index)
{
    return !can_peek_at(completion->requests[index]) && waits_for_all(completion) &&
           completion->count > 1 && !match_at(completion, index)->receive;
}

static void list_wait_edges(struct wait *wait, struct wait_edges *edges)
{
    const struct completion *completion = (struct completion *)wait->call;
    bool is_first = true;
    for (int i = 0; i < completion->count; i++) {
        struct match *match = match_at(completion, i);
        if (!match)
            continue;
        if (!is_first && !waits_for_all(completion))
            wait_edges_add_alternative(edges);
        is_first = false;
        if (!peek_at(completion, i, match) && !may_be_complete_unseen(completion, i))
            match_list_wait_edges(match, completion->requests[i]->call, edges);
    }
}

/* The real call frees the handles of the requests that it completes, so nobody may peek then. */
static void set_handles_usable(const struct completion *completion, bool are_usable)
{
    for (int i = 0; i < completion->count; i++) {
        const struct match *match = match_at(completion, i);
        if (match && match->receive)
            match->receive->has_handle = are_usable && completion->handles[i] != MPI_REQUEST_NULL &&
                                         can_peek_at(completion->requests[i]);
    }
}

static void withdraw_handle(const struct completion *completion, int index)
{
    const struct match *match = index == MPI_UNDEFINED ? NULL : match_at(completion, index);
    if (match && match->receive)
        match->receive->has_handle = false;
}

static void withdraw_completed_handles(const struct completion *completion)
{
    if (UNLIKELY(completion->call.result != MPI_SUCCESS))
        set_handles_usable(completion, true);
    else if (completion->flag && !*completion->flag)
        return;
    else if (completion->scope == SCOPE_ALL)
        set_handles_usable(completion, false);
    else if (completion->scope == SCOPE_ANY)
        withdraw_handle(completion, *completion->index);
    else if (*completion->done_count != MPI_UNDEFINED)
        for (int done = 0; done < *completion->done_count; done++)
            withdraw_handle(completion, completion->indices[done]);
}

static void check_truncations(struct completion *completion)
{
    for (int i = 0; i < completion->count; i++) {
        const struct match *match = match_at(completion, i);
        if (match && match->receive && match->is_complete)
            late_records_check_truncation(&completion->call, match->receive);
    }
}

/* Returns whether every receive is resolved. */
static bool wait_here(struct completion *completion)
{
    struct progress progress = {0};
    struct wait wait = {&completion->call, NULL, list_wait_edges, .subject = &progress};
    bool has_many_alternatives =
        !waits_for_all(completion) && completion->count > MAX_PEEKED_ALTERNATIVES;
    bool peeks =
        (!has_many_alternatives || lifecycle.has_tool_below) && can_peek_at_all(completion);
    if (peeks) {
        wait.is_over = waits_for_all(completion) ? all_are_complete : any_is_complete;
    } else if (is_sparse(completion)) {
        wait.is_over = sparse_test_completes;
    } else {
        wait.is_over = test_completes;
        set_handles_usable(completion, false);
    }
    peers_unlock();
    wait_run(&wait);
    if (peeks && (progress.has_truncation || !waits_for_all(completion)))
        check_truncations(completion);
    peers_lock();
    return peeks && waits_for_all(completion);
}

/* Before we know what the requests are, so without the lock: a generalized one runs the program's
 * callbacks. Leaves the handles in doubt if it succeeds. */
static bool completes_soon(struct completion *completion)
{
    struct wait wait = {.call = &completion->call};
    posted_handles_in_doubt++;
    peers_unlock();
    for (int left = WAIT_BRIEF_ATTEMPTS; left > 0 && !test_completes(&wait); left--)
        continue;
    peers_lock();
    if (!completion->call.is_answered)
        posted_handles_in_doubt--;
    return completion->call.is_answered;
}

/* Returns whether every receive is resolved. */
static bool before_wait(struct completion *completion)
{
    struct call *call = &completion->call;
    call_stack(call);
    if (waits_for_all(completion))
        shared_sends_add_steps(completion);
    if (is_sparse(completion) && !call->is_unsound && !lifecycle.has_tool_below &&
        completes_soon(completion))
        return false;
    if (!call->is_unsound && can_be_watched(completion))
        return wait_here(completion);
    channel_flush_all();
    return false;
}

/* Before a call that may free handles. */
static void withdraw_handles(const struct completion *completion)
{
    if (!is_sparse(completion))
        set_handles_usable(completion, false);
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
               (completion->kind == COMPLETION_WAIT && !before_wait(completion))) {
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
        set_handles_usable(completion, true);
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
static bool release_if_finished(struct request *request)
{
    struct match *match = request->match;
    peers_lock();
    bool is_finished = match->is_complete && match->has_steps && !match->comparison &&
                       !request->is_persistent && !match_needs_more(match);
    if (is_finished) {
        match_end(match);
        pool_give(&match_pool, match);
        request->match = NULL;
    }
    peers_unlock();
    return is_finished;
}

void matching_request_completed(struct call *call, struct request *request,
                                const MPI_Status *status)
{
    if (UNLIKELY(!channel_is_open() || !request->call))
        return;
    if (request->is_shared && request->match && request->match->send_number)
        return; /* the program may wait for it only later; see shared_sends.c */
    if (!request->match || call->result != MPI_SUCCESS || !release_if_finished(request))
        finish(call, request, status);
}
