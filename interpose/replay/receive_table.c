#include "interpose/replay/receive_table.h"

#include "interpose/replay/forced_wait.h"
#include "report/record/writer.h"

#include <pthread.h>
#include <utlist.h>

enum { EARLIER_RECEIVES_MAX = 64 };

struct receive *open_receives;
atomic_uint receive_count, open_receive_count;

static struct receive *table;
static atomic_uint forced_count;

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void receives_lock(void)
{
    if (steps_are_by_thread)
        pthread_mutex_lock(&mutex);
}

void receives_unlock(void)
{
    if (steps_are_by_thread)
        pthread_mutex_unlock(&mutex);
}

struct receive *receive_find(MPI_Request handle)
{
    struct receive *receive;
    HASH_FIND_BYHASHVALUE(hh, table, &handle, sizeof(MPI_Request),
                          (unsigned)hash_slot(HANDLE_VALUE(handle), 32), receive);
    return receive && !receive->is_busy ? receive : NULL;
}

bool receive_enter(struct receive *receive)
{
    HASH_ADD_BYHASHVALUE(hh, table, handle, sizeof(MPI_Request),
                         (unsigned)hash_slot(HANDLE_VALUE(receive->handle), 32), receive);
    receive_count += receive->hh.tbl != NULL;
    return receive->hh.tbl;
}

void receive_set_forced(struct receive *receive, const struct outcome *outcome)
{
    if (receive->forced) {
        forced_count--;
        forced_wait_end();
    }
    if ((receive->forced = outcome)) {
        forced_count++;
        forced_wait_begin(outcome);
    }
}

void receive_set_open(struct receive *receive, bool is_open)
{
    if (is_open == receive->is_open)
        return;
    if ((receive->is_open = is_open))
        DL_APPEND(open_receives, receive);
    else
        DL_DELETE(open_receives, receive);
    open_receive_count += is_open ? 1 : -1;
}

void receive_close(struct receive *receive)
{
    receive->is_pending = false;
    receive_set_forced(receive, NULL);
    receive_set_open(receive, false);
}

void receive_forget(struct receive *receive)
{
    receive_close(receive);
    HASH_DEL(table, receive);
    receive_count--;
    free(receive);
}

bool receives_are_open(void)
{
    return PEEK(open_receive_count);
}

bool receives_are_forced(void)
{
    return PEEK(forced_count);
}

bool receive_conclude(struct receive *receive, const MPI_Status *status)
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
    receive_close(receive);
    return !is_cancelled;
}

void receive_peek(struct receive *receive)
{
    MPI_Status status;
    bool may_peek = receive->active != receive->handle || !receive->is_persistent ||
                    !library_has(QUIRK_PEEK_COMPLETES_PERSISTENT);
    if (may_peek && receive->is_pending && !receive->is_busy &&
        receive->active != MPI_REQUEST_NULL && library_peek(receive->active, &status))
        receive_conclude(receive, &status);
}

void receives_peek_at_earlier(MPI_Comm comm, const MPI_Status *status, const struct receive *end)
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
            receive_peek(receive);
    }
}

void receives_note_later_match(MPI_Comm comm, const MPI_Status *status)
{
    if (!receives_are_open())
        return;
    receives_lock();
    receives_peek_at_earlier(comm, status, NULL);
    receives_unlock();
}
