/* The start and end of checking across ranks. */
#include "interpose/messages/job.h"

#include "base/options.h"
#include "checks/collectives/comparison.h"
#include "checks/collectives/digest.h"
#include "checks/deadlock/deadlock.h"
#include "checks/deadlock/proof.h"
#include "checks/deadlock/zero_buffer/simulation.h"
#include "checks/messages/messages.h"
#include "checks/races/races.h"
#include "interpose/messages/match.h"
#include "state/lifecycle.h"
#include "state/rma/order/unseen.h"

#include <unistd.h>

enum { KEY_GOES_ON = -2 };

static _Thread_local bool is_starting_library;

void job_library_starts(void)
{
    is_starting_library = true;
    deadlock_prepare();
    unseen_begin_ignoring();
}

void job_library_has_started(void)
{
    if (!is_starting_library)
        return;
    is_starting_library = false;
    wakeups_end_ignoring();
    unseen_end_ignoring();
}

static void merge_common_bits(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    *(uint64_t *)into->bytes &= *(const uint64_t *)bytes;
}

void job_stay_local(void)
{
    piggybacks_agree(0);
    options.level = LEVEL_LOCAL;
}

void job_start(struct call *call, enum job_start start)
{
    if (!handshake_open_channel(start)) {
        job_stay_local();
        return;
    }
    if (!job_peers) {
        peers_reserve_memory();
        job_peers = peer_group_of_range(0, lifecycle.world_size, hash_pair(0, 0));
        (void)snprintf(job_peers->name, sizeof job_peers->name, "mpi://WORLD");
    }
    deadlock_is_finalizing = simulation_is_finishing = false;
    collective_log.on_start = digest_forget_all;
    messages_listen();
    races_listen();
    channel_listen(TOPIC_MAILBOX, mailbox_on_message);
    channel_listen(TOPIC_EXCHANGE, exchange_on_part);
    channel_listen(TOPIC_CROSSED_CALLS, crossed_on_calls);
    piggybacks_agree(
        exchange_number(call, job_peers, job_peers->id, piggybacks_enabled, merge_common_bits));
    deadlock_start();
}

static void allow_threads(void)
{
    peers_lock(); /* for what was put off */
    peers_unlock();
    peers_allow_threads = true;
}

void matching_before_init(void)
{
    job_library_starts();
    if (!handshake_has_passed)
        handshake_prepare(BY_INIT);
}

void matching_start(struct call *call)
{
    if (lifecycle.thread_level_provided == MPI_THREAD_MULTIPLE && !peers_allow_threads)
        allow_threads();
    if (!handshake_has_passed && !handshake_run(call, BY_INIT, MPI_COMM_WORLD))
        job_stay_local();
    else if (!channel_is_open())
        job_start(call, BY_INIT);
    if (channel_is_open())
        constructors_add_predefined();
    job_library_has_started();
}

/* Each session has a thread level of its own, and we do not know to which one a call belongs. On
 * another thread than the first, the program may be making threads of its own meanwhile. */
void matching_before_session(void)
{
    if (!peers_allow_threads)
        allow_threads();
    if (!lifecycle_mpi_is_usable() && gettid() == getpid())
        job_library_starts();
}

void matching_after_session(void)
{
    job_library_has_started();
}

static void barrier(struct call *call)
{
    MPI_Request request;
    PMPI_Ibarrier(channel_communicator, &request);
    wait_for_request(call, &request, 0);
}

static bool all_is_confirmed(struct wait *wait)
{
    (void)wait;
    channel_poll_once();
    return channel_confirm();
}

/* Afterwards, every rank has handled what any rank had sent it before. */
static void drain(struct call *call)
{
    wait_run(&(struct wait){call, .is_over = all_is_confirmed});
    barrier(call);
}

bool matching_await_ranks_at_end(struct call *call, bool goes_on)
{
    if (!channel_is_open())
        return false;
    deadlock_is_finalizing = !goes_on;
    channel_flush_all();
    matching_before_collective(call, job_peers);
    match_destroy(&call->match);
    if (!loaded_library.has_sessions ||
        !exchange_number(call, job_peers, hash_pair(job_peers->id, KEY_GOES_ON), goes_on,
                         exchange_merge_sums))
        return false;
    job_peers->handle = MPI_COMM_NULL;
    return true;
}

void matching_judge_races(void)
{
    peers_lock();
    races_end();
    peers_unlock();
}

void matching_finalize(struct call *call)
{
    if (!channel_is_open())
        return;
    comparison_await(call, NULL, 0);
    drain(call);
    peers_lock();
    messages_check_unreceived();
    simulation_is_finishing = true;
    peers_unlock();
    wait_run(
        &(struct wait){call, simulation_is_through, .time_limit = SIMULATION_FINISH_TIME_LIMIT});
    peers_lock();
    simulation_end();
    peers_unlock();
    wait_run(&(struct wait){call, races_are_done, .time_limit = RACES_FINISH_TIME_LIMIT});
    matching_judge_races();
}

void matching_stop(struct call *call)
{
    if (!channel_is_open())
        return;
    barrier(call);
    deadlock_stop();
    channel_stop_sending();
    drain(call);
    channel_close(handshake_end);
}
