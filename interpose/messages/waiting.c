/* MPI_Wait and its relatives wait in our code, so that the rank can answer other ranks meanwhile.
 */
#include "interpose/messages/waiting.h"

#include "state/lifecycle.h"

/* Each peek at an incomplete request drives the library's progress engine once. */
enum { MAX_PEEKED_ALTERNATIVES = 4 };
/* The records of their senders must not pile up while very many receives are found complete. */
enum { REQUESTS_BETWEEN_POLLS = 1024 };

/* The subject of a wait that peeks. */
struct progress {
    int next; /* the first request that is not known to be complete */
    unsigned complete_count;
    bool has_truncation;
};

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

void completion_set_handles_usable(const struct completion *completion, bool are_usable)
{
    for (int i = 0; i < completion->count; i++) {
        const struct match *match = match_at(completion, i);
        if (match && match->receive)
            match->receive->has_handle = are_usable && completion->handles[i] != MPI_REQUEST_NULL &&
                                         can_peek_at(completion->requests[i]);
    }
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
        completion_set_handles_usable(completion, false);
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

bool waiting_run(struct completion *completion)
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
