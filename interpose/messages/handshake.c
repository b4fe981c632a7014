/* A rank that does not check across ranks would take any message or collective of ours for the
 * program's. So we learn from the launcher whether there is one, without sending it anything. */
#include "base/options.h"
#include "checks/report.h"
#include "interpose/messages/match.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/transport/launcher/store.h"

enum { NOBODY = -1, HANDSHAKE_TAG = 32767, BARRIER_TIME_LIMIT = 20 };

static const char EVERYTHING[] = "every check across ranks";
static const struct store *store;

void handshake_before_init(void)
{
    store = store_join_hydra();
    if (!store)
        store = store_join_pmix_before_init();
}

/* A dissemination that leaves out the ranks without a mark. A rank that would have heard from such
 * a one passes on its number instead, so every rank with a mark learns of one without. */
static int find_absent_rank(void)
{
    int rank = lifecycle.world_rank, size = lifecycle.world_size, absent = NOBODY;
    for (int64_t distance = 1; distance < size; distance *= 2) {
        int to = (int)((rank + distance) % size);
        int from = (int)((rank - distance + size) % size);
        int heard = from;
        MPI_Request receive = MPI_REQUEST_NULL, send = MPI_REQUEST_NULL;
        if (store->has_mark(from))
            PMPI_Irecv(&heard, 1, MPI_INT, from, HANDSHAKE_TAG, MPI_COMM_WORLD, &receive);
        if (store->has_mark(to))
            PMPI_Isend(&absent, 1, MPI_INT, to, HANDSHAKE_TAG, MPI_COMM_WORLD, &send);
        wait_for_request(NULL, &receive, 0);
        wait_for_request(NULL, &send, 0);
        if (absent == NOBODY || (heard != NOBODY && heard < absent))
            absent = heard;
    }
    return absent;
}

/* Without the launcher's help, only a collective can tell, and that cannot be taken back. */
static void meet_or_abort(struct call *call)
{
    MPI_Request request;
    PMPI_Ibarrier(MPI_COMM_WORLD, &request);
    if (wait_for_request(call, &request, BARRIER_TIME_LIMIT))
        return;
    rank_note_unchecked(RULES_ALL, EVERYTHING,
                        "some ranks did not answer, so the job is ended; run all ranks "
                        "under mpiguard, or use --level=local");
    rank_flush();
    PMPI_Abort(MPI_COMM_WORLD, STATUS_UNCHECKED);
}

bool handshake_run(struct call *call)
{
    if (!store)
        store = store_join_pmix_after_init();
    bool does_store_work = store && store->has_mark(lifecycle.world_rank);
    int absent_rank = does_store_work ? find_absent_rank() : NOBODY;
    if (store && store->close)
        store->close();
    if (!does_store_work) {
        store = NULL;
        if (lifecycle.world_size > 1)
            meet_or_abort(call);
    }
    if (absent_rank != NOBODY)
        rank_note_unchecked(RULES_ACROSS_RANKS, EVERYTHING,
                            phrase_of("rank %d does not run under mpiguard at level full; run all "
                                      "ranks so, or use --level=local",
                                      absent_rank)
                                .text);
    else if (!channel_open())
        rank_note_unchecked(RULES_ACROSS_RANKS, EVERYTHING,
                            "the library has no communicator to spare");
    return channel_is_open();
}

/* Over TCP, MPICH 4.0 hangs if one rank still makes progress while another begins to finalize. */
void handshake_end(void)
{
    if (store && store->barrier)
        store->barrier();
}
