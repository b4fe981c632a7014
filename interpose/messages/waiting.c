/* MPI_Wait and its relatives wait in our code, so that the rank can answer other ranks meanwhile.
 */
#include "interpose/messages/waiting.h"

#include "checks/deadlock/polling.h"
#include "generated/steps.h"
#include "state/lifecycle.h"

#include <sys/param.h>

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

enum way {
    WAY_BY_PEEKS,
    WAY_BY_TESTS,   /* the requests of files and windows advance only in a test or a wait */
    WAY_ONE_BY_ONE, /* MPICH 5 fails an MPI_Testall of a persistent collective */
    WAY_IN_LIBRARY,
};

/* A generalized request runs the program's callbacks, which may send. A partitioned one may be
 * complete at the sender long before it is here, so neither has a place in a proof. */
static enum way way_of(const struct request *request, const struct match *match, bool is_alone)
{
    if (!request || !request->call)
        return WAY_IN_LIBRARY;
    enum descriptor descriptor = request->call->function->descriptor;
    /* ROMIO's wait finishes collective accesses one by one. Tests interleave them, and hang. */
    if (descriptor == DESCRIPTOR_LOCAL_ACCESS && match && !is_alone)
        return WAY_IN_LIBRARY;
    if (descriptor == DESCRIPTOR_LOCAL_ACCESS || descriptor == DESCRIPTOR_RMA_ACCESS)
        return WAY_BY_TESTS;
    if (!match || match->is_opaque)
        return WAY_IN_LIBRARY;
    return can_peek_at(request)   ? WAY_BY_PEEKS
           : is_transfer(request) ? WAY_BY_TESTS
                                  : WAY_ONE_BY_ONE;
}

static enum way choose_way(const struct completion *completion)
{
    bool has_match = false, wants_all = waits_for_all(completion);
    enum way way = WAY_BY_PEEKS;
    for (int i = 0; i < completion->count; i++) {
        const struct request *request = completion->requests[i];
        if (LIKELY(wants_all && request && request->is_plain && request->match)) {
            has_match = true;
            continue;
        }
        if (!request ? completion->handles[i] == MPI_REQUEST_NULL : !request->is_active)
            continue;
        if (request && (request->is_done || request->is_shared) && wants_all)
            continue;
        const struct match *match = match_at(completion, i);
        way = MAX(way, way_of(request, match, completion->count == 1));
        has_match |= match != NULL;
    }
    if (way == WAY_BY_PEEKS)
        return has_match || wants_all ? way : WAY_IN_LIBRARY;
    return has_match && !lifecycle.has_tool_below ? way : WAY_IN_LIBRARY;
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
    if (UNLIKELY(call->is_answered))
        return true; /* by a failure in test_alone */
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

/* Completes one request of an MPI_Waitall, if it can. If that fails, so does the wait. */
static bool test_alone(struct completion *completion, int index, int done_count)
{
    struct match *match = match_at(completion, index);
    MPI_Status *status = &completion->statuses[index];
    int is_complete = 0, result = PMPI_Test(&completion->handles[index], &is_complete, status);
    if (!is_complete && result == MPI_SUCCESS)
        return false;
    if (match && !match->is_complete) {
        match->is_complete = true;
        match_resolve(match, status, result);
    }
    if (result == MPI_SUCCESS)
        return true;
    for (int i = 0; i < completion->count; i++)
        completion->statuses[i].MPI_ERROR = i == index       ? result
                                            : i < done_count ? MPI_SUCCESS
                                                             : MPI_ERR_PENDING;
    completion->call.result = MPI_ERR_IN_STATUS;
    return completion->call.is_answered = true;
}

static bool each_test_completes(struct wait *wait)
{
    struct completion *completion = (struct completion *)wait->call;
    struct progress *progress = wait->subject;
    for (; progress->next < completion->count && !wait->call->is_answered; progress->next++)
        if (!test_alone(completion, progress->next, progress->next))
            return false;
    return wait->call->is_answered = true;
}

/* A test of several requests does not say which are complete. For a receive, the pairing does. A
 * persistent send or collective has nothing in its status, so a wait can complete it early. */
static bool may_be_complete(struct wait *wait, int index)
{
    struct completion *completion = (struct completion *)wait->call;
    struct match *match = match_at(completion, index);
    if (match->is_complete || peek_at(completion, index, match))
        return true;
    if (can_peek_at(completion->requests[index]) || completion->scope != SCOPE_ALL ||
        match->receive || completion->kind != COMPLETION_WAIT)
        return false;
    return match->may_be_cancelled || completion->call.is_answered ||
           test_alone(completion, index, ((const struct progress *)wait->subject)->next);
}

static void list_wait_edges(struct wait *wait, struct wait_edges *edges)
{
    const struct completion *completion = (struct completion *)wait->call;
    bool is_first = true;
    for (int i = 0; i < completion->count; i++) {
        const struct request *request = completion->requests[i];
        struct match *match = match_at(completion, i);
        if (!request || !request->is_active)
            continue;
        if (!is_first && !waits_for_all(completion))
            wait_edges_add_alternative(edges);
        is_first = false;
        if (match && !(match->is_opaque && is_transfer(request)) && !may_be_complete(wait, i))
            match_list_wait_edges(match, request->call, edges);
    }
}

/* A loop that sleeps may make too few calls to serve the other ranks in passing. */
void waiting_note_poll(struct call *call)
{
    bool has_edges = channel_is_open() && call->function->descriptor == DESCRIPTOR_COMPLETION;
    if (polling_note(&(struct wait){call, .list_wait_edges = has_edges ? list_wait_edges : NULL}) &&
        channel_is_open()) {
        peers_lock();
        wait_serve_now();
        peers_unlock();
    }
}

void waiting_record_partition(struct general *general)
{
    if (!general->call.is_unsound && !*(const int *)general_pointer(general, ARG_flag))
        waiting_note_poll(&general->call);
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
static bool wait_here(struct completion *completion, enum way way)
{
    struct progress progress = {0};
    struct wait wait = {&completion->call, NULL, list_wait_edges, .subject = &progress};
    bool has_many_alternatives =
        !waits_for_all(completion) && completion->count > MAX_PEEKED_ALTERNATIVES;
    bool peeks = way == WAY_BY_PEEKS && (!has_many_alternatives || lifecycle.has_tool_below);
    if (peeks) {
        wait.is_over = waits_for_all(completion) ? all_are_complete : any_is_complete;
    } else if (is_sparse(completion)) {
        wait.is_over = sparse_test_completes;
    } else {
        wait.is_over = way == WAY_ONE_BY_ONE && completion->scope == SCOPE_ALL ? each_test_completes
                                                                               : test_completes;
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
    enum way way = call->is_unsound ? WAY_IN_LIBRARY : choose_way(completion);
    if (way != WAY_IN_LIBRARY)
        return wait_here(completion, way);
    channel_flush_all();
    return false;
}
