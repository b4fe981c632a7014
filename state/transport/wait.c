#include "state/transport/wait.h"

struct wait *wait_list;
uint64_t wait_activity;
atomic_int wait_open_windows;
_Thread_local bool peers_is_peeking;

bool peers_peek(MPI_Request handle, MPI_Status *status)
{
    int is_complete = 0;
    /* The libraries leave alone the fields that a request has no use for. */
    *status = (MPI_Status){.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
    peers_is_peeking = true;
    int result = PMPI_Request_get_status(handle, &is_complete, status);
    peers_is_peeking = false;
    status->MPI_ERROR = result;
    return is_complete || result != MPI_SUCCESS;
}
