/* The start and end of checking across ranks. */
#include "base/options.h"
#include "checks/collectives/comparison.h"
#include "checks/deadlock/deadlock.h"
#include "checks/deadlock/zero_buffer/simulation.h"
#include "checks/messages/messages.h"
#include "interpose/messages/match.h"
#include "state/lifecycle.h"
#include "state/rma/order/unseen.h"

static struct peer_group *world;

void matching_before_init(void)
{
    deadlock_prepare();
    unseen_begin_ignoring();
    handshake_before_init();
}

static void merge_common_bits(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    *(uint64_t *)into->bytes &= *(const uint64_t *)bytes;
}

void matching_start(struct call *call)
{
    if (!handshake_run(call)) {
        piggybacks_agree(0);
        options.level = LEVEL_LOCAL;
        return;
    }
    peers_allow_threads = lifecycle.thread_level_provided == MPI_THREAD_MULTIPLE;
    peers_reserve_memory();
    world = constructors_add_predefined();
    messages_listen();
    channel_listen(TOPIC_MAILBOX, mailbox_on_message);
    channel_listen(TOPIC_EXCHANGE, exchange_on_part);
    piggybacks_agree(
        exchange_number(call, world, world->id, piggybacks_enabled, merge_common_bits));
    deadlock_start();
    unseen_end_ignoring();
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

void matching_finalize(struct call *call)
{
    if (!channel_is_open())
        return;
    deadlock_is_finalizing = true;
    channel_flush_all();
    matching_before_collective(call, world);
    match_destroy(&call->match);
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
}

void matching_stop(struct call *call)
{
    if (!channel_is_open())
        return;
    barrier(call);
    deadlock_stop();
    channel_stop_sending();
    drain(call);
    channel_close();
    handshake_end();
}
