/* The start and end of checking across ranks. */
#include "checks/matching/matching.h"

#include "base/options.h"
#include "checks/matching/collectives/agreement.h"
#include "checks/matching/collectives/collective.h"
#include "checks/matching/collectives/naming.h"
#include "checks/matching/deadlock/catch_up.h"
#include "checks/matching/deadlock/inquiry.h"
#include "checks/matching/deadlock/interruptions.h"
#include "checks/matching/deadlock/replay.h"
#include "checks/matching/deadlock/stall.h"
#include "checks/matching/deadlock/testimony.h"
#include "checks/matching/messages/judge.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/rma/order/unseen.h"
#include "state/transport/channel.h"
#include "state/transport/launcher/handshake.h"
#include "state/transport/mail.h"
#include "state/transport/other_threads.h"
#include "state/transport/piggyback.h"

#include <stdio.h>

static const char EVERYTHING[] = "every check across ranks";
static const double BLIND_HANDSHAKE_TIME_LIMIT = 20;

struct barrier_wait {
    struct wait wait;
    MPI_Request request;
};

static struct peer_group *world;

static bool barrier_is_over(struct wait *wait)
{
    int is_over = 0;
    PMPI_Test(&((struct barrier_wait *)wait)->request, &is_over, MPI_STATUS_IGNORE);
    return is_over;
}

static bool barrier(struct call *call, MPI_Comm comm, double time_limit)
{
    struct barrier_wait wait = {
        .wait = {.call = call, .is_over = barrier_is_over, .time_limit = time_limit}};
    PMPI_Ibarrier(comm, &wait.request);
    return wait_run(&wait.wait);
}

/* Without the launcher's help, only a collective can tell, and that cannot be taken back. */
static void insist_on_full_attendance(struct call *call)
{
    if (lifecycle.world_size == 1 || barrier(call, MPI_COMM_WORLD, BLIND_HANDSHAKE_TIME_LIMIT))
        return;
    rank_note_unchecked(RULES_ALL, EVERYTHING,
                        "some ranks did not answer, so the job is ended; run all ranks "
                        "under mpiguard, or use --level=local");
    rank_flush();
    PMPI_Abort(MPI_COMM_WORLD, STATUS_UNCHECKED);
}

static bool all_ranks_take_part(struct call *call)
{
    int absent_rank;
    enum attendance attendance = handshake_take(&absent_rank);
    if (attendance == ATTENDANCE_UNKNOWN)
        insist_on_full_attendance(call);
    if (attendance != ATTENDANCE_PARTIAL)
        return true;
    char reason[160];
    (void)snprintf(reason, sizeof reason,
                   "rank %d does not run under mpiguard at level full; run all ranks so, or use "
                   "--level=local",
                   absent_rank);
    rank_note_unchecked(RULES_ACROSS_RANKS, EVERYTHING, reason);
    return false;
}

static bool open_channel(void)
{
    if (!channel_open())
        rank_note_unchecked(RULES_ACROSS_RANKS, EVERYTHING,
                            "the library has no communicator to spare");
    return channel_is_open();
}

static void on_idle(struct wait *wait, double now)
{
    replay_advance(now);
    catch_up_advance(now);
    testimony_serve(wait, now);
    if (wait) {
        inquiry_advance(now);
        stall_check(wait, now);
    }
}

static void merge_bits(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    *(unsigned *)into->bytes &= *(const unsigned *)bytes;
}

static void agree_on_piggybacks(struct call *call)
{
    struct byte_buffer bits = {0};
    byte_buffer_append(&bits, &piggybacks_enabled, sizeof piggybacks_enabled);
    exchange_run(call, world, world->id, &bits, merge_bits);
    piggybacks_agree(*(const unsigned *)bits.bytes);
    byte_buffer_free(&bits);
}

void matching_before_init(void)
{
    other_threads_begin_ignoring();
    interruptions_begin_ignoring();
    unseen_begin_ignoring();
    handshake_sign();
}

void matching_start(struct call *call)
{
    if (!all_ranks_take_part(call) || !open_channel()) {
        piggybacks_agree(0);
        options.level = LEVEL_LOCAL;
        return;
    }
    peers_allow_threads = lifecycle.thread_level_provided == MPI_THREAD_MULTIPLE;
    peers_reserve_memory();
    world = naming_start();
    ledger_judge = judge_pair;
    ledger_listen();
    mail_start();
    exchange_listen();
    replay_listen();
    catch_up_listen();
    inquiry_listen();
    testimony_listen();
    agree_on_piggybacks(call);
    wait_idle_hook = on_idle;
    stall_start_watchdog();
    other_threads_end_ignoring();
    interruptions_end_ignoring();
    unseen_end_ignoring();
}

static bool all_is_confirmed(struct wait *wait)
{
    (void)wait;
    struct byte_buffer unconfirmed = {0};
    channel_poll_once();
    channel_confirm(&unconfirmed);
    bool is_confirmed = unconfirmed.size == 0;
    byte_buffer_free(&unconfirmed);
    return is_confirmed;
}

/* Afterwards, every rank has handled what any rank had sent it before. */
static void drain(struct call *call)
{
    wait_run(&(struct wait){.call = call, .is_over = all_is_confirmed});
    barrier(call, channel_communicator(), 0);
}

void matching_finalize(struct call *call)
{
    if (!channel_is_open())
        return;
    testimony_disregard_other_threads();
    channel_flush_all();
    collective_before(call, world, false);
    match_destroy(&call->match);
    agreement_await_all(call);
    drain(call);
    peers_lock();
    judge_unreceived();
    peers_unlock();
    replay_finish(call);
}

void matching_stop(struct call *call)
{
    if (!channel_is_open())
        return;
    barrier(call, channel_communicator(), 0);
    wait_idle_hook = NULL;
    channel_stop_sending();
    drain(call);
    channel_close();
    handshake_dismiss();
    stall_stop_watchdog();
}
