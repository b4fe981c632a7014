/* Tests and waits. The checks may test in place of the program's MPI_Waitany or MPI_Waitsome, so
 * the step goes by the program's call, and is taken by whichever call finds something. */
#include "interpose/replay/forced_wait.h"
#include "interpose/replay/receives.h"
#include "state/lifecycle.h"
#include "state/objects/request.h"
#include "state/transport/wait.h"

struct attempt {
    struct request_call call; /* a test, or an MPI_Request_get_status */
    const struct completion *completion;
    struct step_call asked;
    const struct outcome *expected;
    int result;
};

/* The program's call in progress, if this one is on the same requests. */
static const struct completion *completion_of(const struct request_call *call)
{
    const struct completion *completion =
        (struct completion *)step_call_in_progress(DESCRIPTOR_COMPLETION);
    if (!completion || !completion->requests || peers_is_peeking)
        return NULL;
    bool is_same = call->kind == COMPLETION_GET_STATUS && call->scope == SCOPE_ONE
                       ? *call->handles == completion->handle_by_value
                       : call->handles == completion->handles;
    return is_same && call->scope == completion->scope ? completion : NULL;
}

/* 0 if the call's result does not depend on timing. */
static enum step_form form_of(const struct completion *completion)
{
    bool waits = completion->kind == COMPLETION_WAIT;
    if (completion->kind > COMPLETION_GET_STATUS ||
        (waits && (completion->scope <= SCOPE_ALL || completion->count == 1)))
        return 0;
    return completion->scope == SCOPE_ANY    ? (waits ? FORM_WAIT_ANY : FORM_TEST_ANY)
           : completion->scope == SCOPE_SOME ? (waits ? FORM_WAIT_SOME : FORM_TEST_SOME)
                                             : FORM_TEST;
}

static bool is_active(const struct completion *completion, int index)
{
    const struct request *request = completion->requests[index];
    return completion->handles[index] != MPI_REQUEST_NULL && (!request || request->is_active);
}

static bool has_any_active(const struct completion *completion)
{
    for (int index = 0; index < completion->count; index++)
        if (is_active(completion, index))
            return true;
    return false;
}

static bool has_found(const struct request_call *call, int result)
{
    return result != MPI_SUCCESS ||
           (call->scope == SCOPE_SOME ? *call->done_count != 0 : !call->flag || *call->flag);
}

static void find_nothing(const struct request_call *call)
{
    if (call->flag)
        *call->flag = 0;
    if (call->scope == SCOPE_ANY)
        *call->indices = MPI_UNDEFINED;
    if (call->scope == SCOPE_SOME)
        *call->done_count = 0;
}

/* A poll that is made to fail still drives the library, as other ranks may need it to. */
static void fail_poll(void)
{
    replay_has_failed_poll = true;
    if (lifecycle_world_is_usable())
        REAL(Iprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
}

/* How many outcomes, from `first` on, are those of one step; 0 if one names no active request. */
static int count_chosen(const struct completion *completion, const struct outcome *first)
{
    const outcome_list *steps = &step_counter()->script->steps;
    int count = 0;
    for (; first + count < steps->items + steps->count && first[count].number == first->number;
         count++)
        if (count == completion->count || first[count].index < 0 ||
            first[count].index >= completion->count || !is_active(completion, first[count].index))
            return 0;
    return count;
}

/* Finds all of the requests that the record names, or none. */
static int test_chosen(const struct request_call *call, const struct outcome *chosen, int count)
{
    MPI_Request *handles = exit_if_null(malloc(count * sizeof(MPI_Request)));
    for (int at = 0; at < count; at++)
        handles[at] = call->handles[chosen[at].index];
    int are_complete = 0;
    int result = receives_complete(
        &(struct request_call){call->kind, call->scope == SCOPE_ANY ? SCOPE_ONE : SCOPE_ALL, count,
                               handles, call->statuses, .flag = &are_complete});
    find_nothing(call);
    if (are_complete || result != MPI_SUCCESS) {
        for (int at = 0; at < count; at++) {
            call->indices[at] = chosen[at].index;
            if (call->kind == COMPLETION_TEST)
                call->handles[chosen[at].index] = handles[at];
        }
        *(call->scope == SCOPE_ANY ? call->flag : call->done_count) = count;
    }
    free(handles);
    return result;
}

static bool test_once(void *subject)
{
    struct attempt *attempt = subject;
    const struct request_call *call = &attempt->call;
    const struct outcome *expected = attempt->asked.form ? step_expect(attempt->asked) : NULL;
    int count = 0;
    if (expected == &outcome_nothing && !has_any_active(attempt->completion)) {
        replay_leave_here("has no active request, where the record has a test that failed", NULL);
        expected = NULL;
    } else if (expected && expected != &outcome_nothing && call->scope >= SCOPE_ANY &&
               (expected->index == NO_REQUEST
                    ? has_any_active(attempt->completion)
                    : !(count = count_chosen(attempt->completion, expected)))) {
        replay_leave_here("has other active requests than the record's ", expected);
        expected = NULL;
    }
    receives_poll();
    if ((attempt->expected = expected) == &outcome_nothing) {
        fail_poll();
        find_nothing(call);
        return false;
    }
    attempt->result = count ? test_chosen(call, expected, count) : receives_complete(call);
    bool is_over = has_found(call, attempt->result);
    forced_wait_for(is_over ? NULL : expected);
    return is_over;
}

static bool is_found_or_free(void *subject)
{
    const struct attempt *attempt = subject;
    return test_once(subject) || !attempt->expected || attempt->expected == &outcome_nothing;
}

static void take_step(const struct attempt *attempt)
{
    const struct request_call *call = &attempt->call;
    int count = 0;
    if (library_has_set_status(attempt->result) && call->scope == SCOPE_ANY)
        count = *call->indices != MPI_UNDEFINED;
    else if (library_has_set_status(attempt->result) && call->scope == SCOPE_SOME)
        count = *call->done_count == MPI_UNDEFINED ? 0 : *call->done_count;
    if (has_found(call, attempt->result))
        step_note_found(attempt->asked, call->indices, count);
    else if (attempt->completion->kind != COMPLETION_WAIT)
        step_note_nothing();
}

static bool is_complete(void *handle)
{
    MPI_Status status;
    return peers_peek(*(MPI_Request *)handle, &status);
}

static bool may_peek_at(const struct request *request)
{
    const struct transfer *transfer = request_transfer(request);
    return (request->sends || request->only_receives) && !(transfer && transfer->is_partitioned) &&
           !(request->is_persistent && library_has(QUIRK_PEEK_COMPLETES_PERSISTENT));
}

/* Waits for the sends and receives outside the library, so that the open receives can be polled.
 * Other requests may progress only in the library's own wait, so only a replay keeps them
 * waiting. */
static void await_transfers(const struct completion *completion)
{
    for (int index = 0; index < completion->count && !receives_are_forced(); index++)
        if (completion->requests[index] && !may_peek_at(completion->requests[index]))
            return;
    for (int index = 0; index < completion->count && receives_are_open(); index++)
        if (completion->requests[index] && may_peek_at(completion->requests[index]))
            forced_wait_repeat(is_complete, &completion->handles[index]);
}

static int complete(struct request_call call)
{
    const struct completion *completion = completion_of(&call);
    struct attempt attempt = {call, .completion = completion};
    if (completion)
        attempt.asked = (struct step_call){form_of(completion), .source = completion->count};
    bool waits = call.kind == COMPLETION_WAIT;
    if (!attempt.asked.form) {
        receives_poll();
        if (completion && waits && receives_are_open())
            await_transfers(completion);
        return receives_complete(&call);
    }
    int flag;
    if (waits && !step_expect(attempt.asked) && !receives_are_open()) {
        forced_wait_for(NULL);
        attempt.result = receives_complete(&call);
    } else if (waits) {
        attempt.call.kind = COMPLETION_TEST;
        attempt.call.flag = call.scope == SCOPE_ANY ? &flag : NULL;
        forced_wait_repeat(test_once, &attempt);
    } else if (!is_found_or_free(&attempt) && completion->kind != COMPLETION_WAIT) {
        forced_wait_repeat(is_found_or_free, &attempt);
    }
    take_step(&attempt);
    return attempt.result;
}

#define COMPLETE(kind, scope, count, handles, ...)                                                 \
    complete((struct request_call){COMPLETION_##kind, SCOPE_##scope, count, handles, statuses,     \
                                   .flag = __VA_ARGS__})

int replayed_Wait(MPI_Request *handles, MPI_Status *statuses)
{
    return COMPLETE(WAIT, ONE, 1, handles, NULL);
}

int replayed_Waitall(REQUESTS, MPI_Status *statuses)
{
    return COMPLETE(WAIT, ALL, count, handles, NULL);
}

int replayed_Waitany(REQUESTS, int *indices, MPI_Status *statuses)
{
    return COMPLETE(WAIT, ANY, count, handles, NULL, NULL, indices);
}

int replayed_Waitsome(REQUESTS, int *done_count, int *indices, MPI_Status *statuses)
{
    return COMPLETE(WAIT, SOME, count, handles, NULL, done_count, indices);
}

int replayed_Test(MPI_Request *handles, int *flag, MPI_Status *statuses)
{
    return COMPLETE(TEST, ONE, 1, handles, flag);
}

int replayed_Testall(REQUESTS, int *flag, MPI_Status *statuses)
{
    return COMPLETE(TEST, ALL, count, handles, flag);
}

int replayed_Testany(REQUESTS, int *indices, int *flag, MPI_Status *statuses)
{
    return COMPLETE(TEST, ANY, count, handles, flag, NULL, indices);
}

int replayed_Testsome(REQUESTS, int *done_count, int *indices, MPI_Status *statuses)
{
    return COMPLETE(TEST, SOME, count, handles, NULL, done_count, indices);
}

int replayed_Request_get_status(MPI_Request handle, int *flag, MPI_Status *statuses)
{
    return COMPLETE(GET_STATUS, ONE, 1, &handle, flag);
}

int replayed_Request_get_status_all(REQUESTS, int *flag, MPI_Status *statuses)
{
    return COMPLETE(GET_STATUS, ALL, count, handles, flag);
}

int replayed_Request_get_status_any(REQUESTS, int *indices, int *flag, MPI_Status *statuses)
{
    return COMPLETE(GET_STATUS, ANY, count, handles, flag, NULL, indices);
}

int replayed_Request_get_status_some(REQUESTS, int *done_count, int *indices, MPI_Status *statuses)
{
    return COMPLETE(GET_STATUS, SOME, count, handles, NULL, done_count, indices);
}

/* The two tests that are not of requests. */
struct flag_test {
    struct step_call asked;
    int *flag;
    MPI_Win window;
    MPI_Request handle;
    int result;
};

static bool flag_is_set_or_free(void *subject)
{
    struct flag_test *test = subject;
    const struct outcome *expected = step_expect(test->asked);
    receives_poll();
    if (expected == &outcome_nothing) {
        fail_poll();
        *test->flag = 0;
        return true;
    }
    test->result = test->asked.form == FORM_TEST_WINDOW
                       ? REAL(Win_test, test->window, test->flag)
                       : REAL(Parrived, test->handle, test->asked.source, test->flag);
    bool is_over = !expected || test->result != MPI_SUCCESS || *test->flag;
    forced_wait_for(is_over ? NULL : expected);
    return is_over;
}

static int test_flag(struct flag_test test)
{
    if (!flag_is_set_or_free(&test))
        forced_wait_repeat(flag_is_set_or_free, &test);
    if (test.result != MPI_SUCCESS || *test.flag)
        step_note_found(test.asked, NULL, 0);
    else
        step_note_nothing();
    return test.result;
}

int replayed_Win_test(MPI_Win window, int *flag)
{
    const struct call *call = step_call_in_progress(DESCRIPTOR_WINDOW_SYNC);
    return call && call_is(call, FN_Win_test)
               ? test_flag((struct flag_test){{.form = FORM_TEST_WINDOW}, flag, .window = window})
               : REAL(Win_test, window, flag);
}

int replayed_Parrived(MPI_Request handle, int partition, int *flag)
{
    const struct call *call = step_call_in_progress(DESCRIPTOR_GENERAL);
    return call && call_is(call, FN_Parrived)
               ? test_flag((struct flag_test){
                     {FORM_TEST_PARTITION, .source = partition}, flag, .handle = handle})
               : REAL(Parrived, handle, partition, flag);
}
