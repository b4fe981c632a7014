#include "state/transport/launcher/handshake.h"

#include "state/transport/launcher/store.h"
#include "state/transport/wait.h"

enum { NOBODY = -1, HANDSHAKE_TAG = 32767 };

struct round_wait {
    struct wait wait;
    MPI_Request requests[2];
};

static const struct store *store;

void handshake_sign(void)
{
    if (hydra_store.sign())
        store = &hydra_store;
    else if (pmix_store.sign())
        store = &pmix_store;
}

static bool round_is_over(struct wait *wait)
{
    int is_over = 0;
    MPI_Status statuses[2];
    PMPI_Testall(2, ((struct round_wait *)wait)->requests, &is_over, statuses);
    return is_over;
}

/* A dissemination that leaves the absent out. Whoever would have heard from one names it instead,
 * so the news reaches every rank that is present. */
static int find_absent_rank(int rank)
{
    int size, absent = NOBODY;
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int64_t distance = 1; distance < size; distance *= 2) {
        int to = (int)((rank + distance) % size);
        int from = (int)((rank - distance + size) % size);
        int heard = from;
        struct round_wait round = {{.is_over = round_is_over},
                                   {MPI_REQUEST_NULL, MPI_REQUEST_NULL}};
        if (store->has_signed(from))
            PMPI_Irecv(&heard, 1, MPI_INT, from, HANDSHAKE_TAG, MPI_COMM_WORLD, &round.requests[0]);
        if (store->has_signed(to))
            PMPI_Isend(&absent, 1, MPI_INT, to, HANDSHAKE_TAG, MPI_COMM_WORLD, &round.requests[1]);
        wait_run(&round.wait);
        if (absent == NOBODY || (heard != NOBODY && heard < absent))
            absent = heard;
    }
    return absent;
}

enum attendance handshake_take(int *absent_rank)
{
    if (!store && late_pmix_store.sign())
        store = &late_pmix_store;
    if (!store)
        return ATTENDANCE_UNKNOWN;
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bool does_store_work = store->has_signed(rank);
    if (does_store_work)
        *absent_rank = find_absent_rank(rank);
    store->close();
    if (!does_store_work) {
        store = NULL;
        return ATTENDANCE_UNKNOWN;
    }
    return *absent_rank == NOBODY ? ATTENDANCE_FULL : ATTENDANCE_PARTIAL;
}

/* In case a slower rank still needs something of ours that the library has queued. */
static void drive_progress(void)
{
    int is_found;
    PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &is_found, MPI_STATUS_IGNORE);
}

void handshake_dismiss(void)
{
    if (store && store->meet)
        store->meet(drive_progress);
}
