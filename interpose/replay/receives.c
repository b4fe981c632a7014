#include "interpose/replay/receives.h"

#include "interpose/replay/forced_wait.h"
#include "state/thread.h"
#include "state/transport/wait.h"

#include <limits.h>
#include <utlist.h>

enum { CALLS_BETWEEN_LOOKS = 32 };
static const double SWEEP_INTERVAL = 1e-3, SWEEP_TIME_PER_RECEIVE = 20e-6;

#define CALL_WITH(name, arguments, handle)                                                         \
    ((arguments).count <= INT_MAX                                                                  \
         ? REAL(name, (arguments).buffer, (int)(arguments).count, (arguments).type,                \
                (arguments).source, (arguments).tag, (arguments).comm, handle)                     \
         : REAL(name##_c, (arguments).buffer, (arguments).count, (arguments).type,                 \
                (arguments).source, (arguments).tag, (arguments).comm, handle))

/* A receive that is to be cancelled must match nothing until then, so a generalized request with
 * these callbacks stands in for it. */
static int describe_cancelled(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    PMPI_Status_set_elements(status, MPI_BYTE, 0);
    return PMPI_Status_set_cancelled(status, 1);
}

static int free_nothing(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

static int cancel_now(struct receive *receive)
{
    bool was_withheld = receive->is_withheld;
    receive->is_withheld = false;
    return was_withheld ? PMPI_Grequest_complete(receive->active) : REAL(Cancel, &receive->active);
}

/* Makes it what the program has asked for, unless it has got its message meanwhile. */
static void release(struct receive *receive)
{
    MPI_Status status;
    int is_cancelled = 0;
    receive_set_forced(receive, NULL);
    cancel_now(receive);
    if (receive->is_cancel_asked)
        return;
    while (!library_peek(receive->active, &status))
        continue;
    PMPI_Test_cancelled(&status, &is_cancelled);
    if (!is_cancelled)
        return;
    REAL(Wait, &receive->active, MPI_STATUS_IGNORE);
    CALL_WITH(Irecv, receive->arguments, &receive->active);
}

static bool is_time_to_sweep(void)
{
    static _Thread_local unsigned calls;
    static _Thread_local double swept_at;
    if (++calls % CALLS_BETWEEN_LOOKS)
        return false;
    double now = seconds_now();
    if (now - swept_at < SWEEP_INTERVAL + PEEK(open_receive_count) * SWEEP_TIME_PER_RECEIVE)
        return false;
    swept_at = now;
    return true;
}

void receives_poll(void)
{
    if (!receives_are_open() ||
        !(is_time_to_sweep() || (receives_are_forced() && !replay_is_following)))
        return;
    struct receive *receive, *next;
    receives_lock();
    DL_FOREACH_SAFE (open_receives, receive, next) {
        receive_peek(receive);
        if (receive->forced)
            forced_wait_check(receive->forced);
    }
    DL_FOREACH (open_receives, receive)
        if (receive->forced && !receive->is_busy && !replay_is_following)
            release(receive);
    receives_unlock();
}

/* Takes its step, and starts it. */
static int activate(struct receive *receive, bool is_nonblocking)
{
    struct receive_arguments narrowed = receive->arguments;
    struct step_call asked = step_with_envelope(FORM_RECEIVE, narrowed.source, narrowed.tag);
    bool is_step = is_wildcard(narrowed.source, narrowed.tag);
    receive_close(receive);
    receive->expected = is_step ? step_expect_message(asked, receive->peer_count) : NULL;
    receives_poll();
    receive->step = is_step ? step_note_posted(asked, receive->expected) : 0;
    receive->cancel = is_nonblocking ? step_count_receive(&receive->number) : NULL;
    receive->is_cancel_asked = false;
    receive->is_withheld = receive->cancel && receive->cancel->is_cancelled;
    bool has_stand_in =
        receive->is_withheld || outcome_narrow(receive->expected, &narrowed.source, &narrowed.tag);
    int result = MPI_SUCCESS;
    if (!has_stand_in) {
        result = receive->is_persistent ? REAL(Start, &receive->handle)
                                        : CALL_WITH(Irecv, narrowed, &receive->handle);
        receive->active = receive->handle;
    } else if ((receive->is_anchor = !receive->is_persistent)) {
        /* It also keeps the communicator and the datatype, which the program may free. */
        result = CALL_WITH(Recv_init, receive->arguments, &receive->handle);
    }
    if (has_stand_in && result == MPI_SUCCESS)
        result = receive->is_withheld ? PMPI_Grequest_start(describe_cancelled, free_nothing,
                                                            cancel_nothing, NULL, &receive->active)
                                      : CALL_WITH(Irecv, narrowed, &receive->active);
    if (result != MPI_SUCCESS)
        return result;
    receive->is_pending = true;
    receive_set_open(receive, is_step || has_stand_in);
    if (has_stand_in)
        receive_set_forced(receive, receive->is_withheld ? receive->cancel : receive->expected);
    return result;
}

/* A job that is only recorded goes on if memory runs out, and the record then lacks the receive. */
static void *needed_for_replay(void *pointer)
{
    return options.replay ? exit_if_null(pointer) : pointer;
}

static struct receive *create(struct receive_arguments arguments)
{
    struct receive *receive = needed_for_replay(malloc(sizeof *receive));
    int peer_count = PEEK(this_thread->current)->communicator->peer_count;
    if (receive)
        *receive = (struct receive){MPI_REQUEST_NULL, MPI_REQUEST_NULL, arguments,
                                    .peer_count = peer_count};
    return receive;
}

static void enter_or_drop(struct receive *receive, int result)
{
    if (result == MPI_SUCCESS && !abi_request_is_shared(receive->handle) &&
        needed_for_replay(receive_enter(receive) ? receive : NULL))
        return;
    receive_close(receive);
    free(receive);
}

int receives_post(struct receive_arguments arguments, bool is_nonblocking, MPI_Request *handle)
{
    bool is_of_interest =
        is_nonblocking || is_wildcard(arguments.source, arguments.tag) || receives_are_open();
    struct receive *receive = is_of_interest ? create(arguments) : NULL;
    if (!receive)
        return CALL_WITH(Irecv, arguments, handle);
    receives_lock();
    int result = activate(receive, is_nonblocking);
    if (result == MPI_SUCCESS)
        *handle = receive->handle;
    enter_or_drop(receive, result);
    receives_unlock();
    return result;
}

int receives_prepare(struct receive_arguments arguments, MPI_Request *handle)
{
    int result = CALL_WITH(Recv_init, arguments, handle);
    struct receive *receive = result == MPI_SUCCESS ? create(arguments) : NULL;
    if (!receive)
        return result;
    receive->handle = *handle;
    receive->is_persistent = true;
    receives_lock();
    enter_or_drop(receive, result);
    receives_unlock();
    return result;
}

int replayed_Start(MPI_Request *handles)
{
    receives_lock();
    struct receive *receive =
        step_call_in_progress(DESCRIPTOR_COMPLETION) ? receive_find(*handles) : NULL;
    bool is_ours = receive && receive->is_persistent && !receive->is_pending;
    int result = is_ours ? activate(receive, true) : MPI_SUCCESS;
    receives_unlock();
    return is_ours ? result : REAL(Start, handles);
}

int replayed_Startall(int count, MPI_Request *handles)
{
    if (!PEEK(receive_count) || !step_call_in_progress(DESCRIPTOR_COMPLETION))
        return REAL(Startall, count, handles);
    int result = MPI_SUCCESS;
    for (int index = 0; index < count && result == MPI_SUCCESS; index++)
        result = replayed_Start(&handles[index]);
    return result;
}

int replayed_Cancel(MPI_Request *handle)
{
    receives_lock();
    struct receive *receive = handle ? receive_find(*handle) : NULL;
    if (!receive || receive->active == MPI_REQUEST_NULL) {
        receives_unlock();
        return REAL(Cancel, handle);
    }
    int result = MPI_SUCCESS;
    bool is_first = !receive->is_cancel_asked;
    receive->is_cancel_asked = true;
    receive->cancel_site = step_site();
    if (!receive->is_pending) {
        if (is_first && receive->number)
            step_note_cancel(receive->number, receive->cancel_site, false);
    } else if (replay_is_following && receive->cancel && !receive->cancel->is_cancelled) {
        receive_set_open(receive, true); /* the cancel is put off until we give up on the message */
        receive_set_forced(receive, receive->forced ?: receive->cancel);
    } else {
        receive_set_open(receive, true);
        receive_set_forced(receive, NULL);
        result = cancel_now(receive);
        receive_peek(receive);
    }
    receives_unlock();
    return result;
}

int replayed_Request_free(MPI_Request *handle)
{
    receives_lock();
    struct receive *receive = handle ? receive_find(*handle) : NULL;
    if (receive) {
        receive_peek(receive);
        if (receive->is_withheld)
            release(receive);
        if (receive->active != receive->handle && receive->active != MPI_REQUEST_NULL)
            REAL(Request_free, &receive->active);
        receive_forget(receive);
    }
    receives_unlock();
    return REAL(Request_free, handle);
}

/* NULL unless the call has completed that request, and tells how. */
static const MPI_Status *status_at(const struct request_call *call, int index, int result)
{
    if (call->statuses == MPI_STATUS_IGNORE || !library_has_set_status(result) ||
        (result == MPI_SUCCESS && call->flag && !*call->flag))
        return NULL;
    if (call->scope == SCOPE_ONE)
        return call->statuses;
    if (call->scope == SCOPE_ALL)
        return result == MPI_SUCCESS || call->statuses[index].MPI_ERROR != MPI_ERR_PENDING
                   ? &call->statuses[index]
                   : NULL;
    for (int done = 0; done < (call->scope == SCOPE_ANY ? 1 : *call->done_count); done++)
        if (call->indices[done] == index)
            return &call->statuses[done];
    return NULL;
}

/* Puts each stand-in into the array, and returns the call's receives in order. */
static struct receive *take(const struct request_call *call)
{
    struct receive *taken = NULL;
    for (int index = call->count; index-- > 0;) {
        MPI_Request *slot = &call->handles[index];
        struct receive *receive = *slot == MPI_REQUEST_NULL ? NULL : receive_find(*slot);
        if (!receive || receive->active == MPI_REQUEST_NULL)
            continue;
        if (receive->active != *slot)
            *slot = receive->active;
        receive->is_busy = true;
        receive->index = index;
        LL_PREPEND2(taken, receive, next_in_call);
    }
    return taken;
}

static void give_back(const struct request_call *call, struct receive *taken, int result)
{
    struct receive *receive, *next;
    LL_FOREACH2 (taken, receive, next_in_call) {
        MPI_Request *slot = &call->handles[receive->index];
        receive->is_busy = false;
        if (*slot == MPI_REQUEST_NULL && receive->active == receive->handle)
            receive->handle = MPI_REQUEST_NULL;
        receive->active = *slot;
        if (*slot == MPI_REQUEST_NULL && receive->is_anchor)
            REAL(Request_free, &receive->handle);
        if (*slot != receive->handle)
            *slot = receive->handle;
    }
    LL_FOREACH_SAFE2 (taken, receive, next, next_in_call) {
        const MPI_Status *status = status_at(call, receive->index, result);
        if (status && receive_conclude(receive, status))
            receives_peek_at_earlier(receive->arguments.comm, status, receive);
        if (receive->handle == MPI_REQUEST_NULL)
            receive_forget(receive);
        else if (receive->active == MPI_REQUEST_NULL ||
                 (status && call->kind != COMPLETION_GET_STATUS))
            receive_close(receive);
    }
}

int receives_complete(const struct request_call *call)
{
    if (!PEEK(receive_count) || !call->handles)
        return library_complete(call);
    receives_lock();
    struct receive *taken = take(call);
    /* Another thread may ask for the same status, and must not find the receive busy. */
    bool keeps_lock = taken && call->kind == COMPLETION_GET_STATUS;
    if (!keeps_lock)
        receives_unlock();
    int result = library_complete(call);
    if (!taken)
        return result;
    if (!keeps_lock)
        receives_lock();
    give_back(call, taken, result);
    receives_unlock();
    return result;
}
