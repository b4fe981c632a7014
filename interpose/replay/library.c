#include "interpose/replay/library.h"

#include "state/transport/wait.h"

struct real_functions real_functions;

static int wait_for(const struct request_call *call)
{
    switch (call->scope) {
    case SCOPE_ONE:
        return REAL(Wait, call->handles, call->statuses);
    case SCOPE_ALL:
        return REAL(Waitall, call->count, call->handles, call->statuses);
    case SCOPE_ANY:
        return REAL(Waitany, call->count, call->handles, call->indices, call->statuses);
    default:
        return REAL(Waitsome, call->count, call->handles, call->done_count, call->indices,
                    call->statuses);
    }
}

#define TEST_OR_GET(test, get, ...)                                                                \
    (call->kind == COMPLETION_TEST ? REAL(test, call->count, call->handles, __VA_ARGS__)           \
                                   : REAL(get, call->count, call->handles, __VA_ARGS__))

int library_complete(const struct request_call *call)
{
    if (call->kind == COMPLETION_WAIT)
        return wait_for(call);
    switch (call->scope) {
    case SCOPE_ONE:
        return call->kind == COMPLETION_TEST
                   ? REAL(Test, call->handles, call->flag, call->statuses)
                   : REAL(Request_get_status, *call->handles, call->flag, call->statuses);
    case SCOPE_ALL:
        return TEST_OR_GET(Testall, Request_get_status_all, call->flag, call->statuses);
    case SCOPE_ANY:
        return TEST_OR_GET(Testany, Request_get_status_any, call->indices, call->flag,
                           call->statuses);
    default:
        return TEST_OR_GET(Testsome, Request_get_status_some, call->done_count, call->indices,
                           call->statuses);
    }
}

bool library_peek(MPI_Request handle, MPI_Status *status)
{
    int is_complete = 0;
    bool was_peeking = peers_is_peeking;
    *status = (MPI_Status){.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
    peers_is_peeking = true;
    int result = REAL(Request_get_status, handle, &is_complete, status);
    peers_is_peeking = was_peeking;
    return is_complete || result != MPI_SUCCESS;
}

bool library_has_set_status(int result)
{
    int class = MPI_SUCCESS;
    if (result != MPI_SUCCESS)
        PMPI_Error_class(result, &class);
    return class == MPI_SUCCESS || class == MPI_ERR_TRUNCATE || class == MPI_ERR_IN_STATUS;
}
