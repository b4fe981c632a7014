#include "interpose/replay/receives.h"

#include "base/hashing.h"
#include "interpose/replay/patience.h"
#include "report/record/writer.h"
#include "state/thread.h"
#include "state/transport/wait.h"

#include <limits.h>
#include <pthread.h>
#include <utlist.h>

enum { CALLS_BETWEEN_LOOKS = 32, EARLIER_RECEIVES_MAX = 64 };
static const double SWEEP_INTERVAL = 1e-3, SWEEP_TIME_PER_RECEIVE = 20e-6;

struct receive {
    MPI_Request handle; /* the program's */
    MPI_Request active; /* what the library works on: that, or a stand-in; or the null handle */
    struct receive_arguments arguments;
    int peer_count;
    bool is_persistent;
    bool is_anchor;  /* `handle` is ours to free, since the program made no persistent request */
    bool is_pending; /* as far as we have seen */
    bool is_open, is_withheld, is_cancel_asked;
    uint64_t step, number; /* 0 if it is no wildcard; and if its call is blocking */
    int64_t cancel_site;
    const struct outcome *expected, *cancel;
    const struct outcome *forced; /* one of those two, while it has yet to come about */

    /* While a call has it, and may free it. */
    bool is_busy;
    int index;
    struct receive *next_in_call;

    struct receive *prev, *next; /* among the open ones, in the order of posting */
    UT_hash_handle hh;
};

static struct receive *table, *open_receives;
static atomic_uint table_count, open_count, forced_count;

/* It is held across calls of the library, but only nonblocking ones. */
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void lock(void)
{
    if (steps_are_by_thread)
        pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    if (steps_are_by_thread)
        pthread_mutex_unlock(&mutex);
}

/* A busy one may have been freed, and its value given to another request. */
static struct receive *find(MPI_Request handle)
{
    struct receive *receive;
    HASH_FIND_BYHASHVALUE(hh, table, &handle, sizeof(MPI_Request),
                          (unsigned)hash_slot(HANDLE_VALUE(handle), 32), receive);
    return receive && !receive->is_busy ? receive : NULL;
}

static void enter(struct receive *receive)
{
    HASH_ADD_BYHASHVALUE(hh, table, handle, sizeof(MPI_Request),
                         (unsigned)hash_slot(HANDLE_VALUE(receive->handle), 32), receive);
    exit_if_null(receive->hh.tbl);
    table_count++;
}

static void set_forced(struct receive *receive, const struct outcome *outcome)
{
    if (receive->forced) {
        forced_count--;
        patience_end();
    }
    if ((receive->forced = outcome)) {
        forced_count++;
        patience_begin(outcome);
    }
}

static void set_open(struct receive *receive, bool is_open)
{
    if (is_open == receive->is_open)
        return;
    if ((receive->is_open = is_open))
        DL_APPEND(open_receives, receive);
    else
        DL_DELETE(open_receives, receive);
    open_count += is_open ? 1 : -1;
}

static void close_receive(struct receive *receive)
{
    receive->is_pending = false;
    set_forced(receive, NULL);
    set_open(receive, false);
}

static void forget(struct receive *receive)
{
    close_receive(receive);
    HASH_DEL(table, receive);
    table_count--;
    free(receive);
}

bool receives_are_open(void)
{
    return PEEK(open_count);
}

bool receives_are_forced(void)
{
    return PEEK(forced_count);
}

/* Returns whether it has got a message. The status of an inactive request says nothing. */
static bool conclude(struct receive *receive, const MPI_Status *status)
{
    int is_cancelled = 0;
    if (receive->is_cancel_asked)
        PMPI_Test_cancelled(status, &is_cancelled);
    if (!receive->is_pending || (!is_cancelled && status->MPI_SOURCE < 0))
        return false;
    if (receive->is_cancel_asked && receive->number)
        step_note_cancel(receive->number, receive->cancel_site, is_cancelled);
    if (receive->step && !is_cancelled)
        step_note_matched(receive->step, receive->expected, status);
    close_receive(receive);
    return !is_cancelled;
}

static void peek(struct receive *receive)
{
    MPI_Status status;
    bool may_peek = receive->active != receive->handle || !receive->is_persistent ||
                    !library_has(QUIRK_PEEK_COMPLETES_PERSISTENT);
    if (may_peek && receive->is_pending && !receive->is_busy &&
        receive->active != MPI_REQUEST_NULL && library_peek(receive->active, &status))
        conclude(receive, &status);
}

/* A replay that left an earlier wildcard free could lose this message to it. */
static void peek_at_earlier(MPI_Comm comm, const MPI_Status *status, const struct receive *end)
{
    struct receive *receive, *next;
    int left = record_is_on ? EARLIER_RECEIVES_MAX : 0;
    DL_FOREACH_SAFE (open_receives, receive, next) {
        const struct receive_arguments *posted = &receive->arguments;
        if (left-- == 0 || (end && end->number && receive->number > end->number))
            return;
        if (posted->comm == comm &&
            (posted->source == MPI_ANY_SOURCE || posted->source == status->MPI_SOURCE) &&
            (posted->tag == MPI_ANY_TAG || posted->tag == status->MPI_TAG))
            peek(receive);
    }
}

void receives_note_later_match(MPI_Comm comm, const MPI_Status *status)
{
    if (!receives_are_open())
        return;
    lock();
    peek_at_earlier(comm, status, NULL);
    unlock();
}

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
    set_forced(receive, NULL);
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
    double now = peers_clock();
    if (now - swept_at < SWEEP_INTERVAL + PEEK(open_count) * SWEEP_TIME_PER_RECEIVE)
        return false;
    swept_at = now;
    return true;
}

void receives_tend(void)
{
    if (!receives_are_open() ||
        !(is_time_to_sweep() || (receives_are_forced() && !replay_is_following)))
        return;
    struct receive *receive, *next;
    lock();
    DL_FOREACH_SAFE (open_receives, receive, next) {
        peek(receive);
        if (receive->forced)
            patience_check(receive->forced);
    }
    DL_FOREACH (open_receives, receive)
        if (receive->forced && !receive->is_busy && !replay_is_following)
            release(receive);
    unlock();
}

/* Takes its step, and starts it. */
static int activate(struct receive *receive, bool is_nonblocking)
{
    struct receive_arguments narrowed = receive->arguments;
    struct step_call asked = step_with_envelope(FORM_RECEIVE, narrowed.source, narrowed.tag);
    bool is_step = is_wildcard(narrowed.source, narrowed.tag);
    close_receive(receive);
    receive->expected = is_step ? step_expect_message(asked, receive->peer_count) : NULL;
    receives_tend();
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
    set_open(receive, is_step || has_stand_in);
    if (has_stand_in)
        set_forced(receive, receive->is_withheld ? receive->cancel : receive->expected);
    return result;
}

static struct receive *create(struct receive_arguments arguments)
{
    struct receive *receive = exit_if_null(malloc(sizeof *receive));
    *receive = (struct receive){MPI_REQUEST_NULL, MPI_REQUEST_NULL, arguments,
                                .peer_count = PEEK(this_thread->current)->communicator->peer_count};
    return receive;
}

int receives_post(struct receive_arguments arguments, bool is_nonblocking, MPI_Request *handle)
{
    if (!is_nonblocking && !is_wildcard(arguments.source, arguments.tag) && !receives_are_open())
        return CALL_WITH(Irecv, arguments, handle);
    struct receive *receive = create(arguments);
    lock();
    int result = activate(receive, is_nonblocking);
    if (result == MPI_SUCCESS)
        *handle = receive->handle;
    if (result == MPI_SUCCESS && !abi_request_is_shared(*handle)) {
        enter(receive);
    } else {
        close_receive(receive);
        free(receive);
    }
    unlock();
    return result;
}

int receives_prepare(struct receive_arguments arguments, MPI_Request *handle)
{
    int result = CALL_WITH(Recv_init, arguments, handle);
    if (result != MPI_SUCCESS)
        return result;
    struct receive *receive = create(arguments);
    receive->handle = *handle;
    receive->is_persistent = true;
    lock();
    enter(receive);
    unlock();
    return result;
}

int replayed_Start(MPI_Request *handles)
{
    lock();
    struct receive *receive = step_call_in_progress(DESCRIPTOR_COMPLETION) ? find(*handles) : NULL;
    bool is_ours = receive && receive->is_persistent && !receive->is_pending;
    int result = is_ours ? activate(receive, true) : MPI_SUCCESS;
    unlock();
    return is_ours ? result : REAL(Start, handles);
}

int replayed_Startall(int count, MPI_Request *handles)
{
    if (!PEEK(table_count) || !step_call_in_progress(DESCRIPTOR_COMPLETION))
        return REAL(Startall, count, handles);
    int result = MPI_SUCCESS;
    for (int index = 0; index < count && result == MPI_SUCCESS; index++)
        result = replayed_Start(&handles[index]);
    return result;
}

int replayed_Cancel(MPI_Request *handle)
{
    lock();
    struct receive *receive = handle ? find(*handle) : NULL;
    if (!receive || receive->active == MPI_REQUEST_NULL) {
        unlock();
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
        set_open(receive, true); /* the cancel is put off until we give up on the message */
        set_forced(receive, receive->forced ?: receive->cancel);
    } else {
        set_open(receive, true);
        set_forced(receive, NULL);
        result = cancel_now(receive);
        peek(receive);
    }
    unlock();
    return result;
}

int replayed_Request_free(MPI_Request *handle)
{
    lock();
    struct receive *receive = handle ? find(*handle) : NULL;
    if (receive) {
        peek(receive);
        if (receive->is_withheld)
            release(receive);
        if (receive->active != receive->handle && receive->active != MPI_REQUEST_NULL)
            REAL(Request_free, &receive->active);
        forget(receive);
    }
    unlock();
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
        struct receive *receive = *slot == MPI_REQUEST_NULL ? NULL : find(*slot);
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
    LL_FOREACH2(taken, receive, next_in_call)
    {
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
    LL_FOREACH_SAFE2(taken, receive, next, next_in_call)
    {
        const MPI_Status *status = status_at(call, receive->index, result);
        if (status && conclude(receive, status))
            peek_at_earlier(receive->arguments.comm, status, receive);
        if (receive->handle == MPI_REQUEST_NULL)
            forget(receive);
        else if (receive->active == MPI_REQUEST_NULL ||
                 (status && call->kind != COMPLETION_GET_STATUS))
            close_receive(receive);
    }
}

int receives_complete(const struct request_call *call)
{
    if (!PEEK(table_count) || !call->handles)
        return library_complete(call);
    lock();
    struct receive *taken = take(call);
    /* Another thread may ask for the same status, and must not find the receive busy. */
    bool keeps_lock = taken && call->kind == COMPLETION_GET_STATUS;
    if (!keeps_lock)
        unlock();
    int result = library_complete(call);
    if (!taken)
        return result;
    if (!keeps_lock)
        lock();
    give_back(call, taken, result);
    unlock();
    return result;
}
