#include "checks/matching/messages/piggyback_data.h"

#include "state/transport/channel.h"

/* The record left before the message did, so it is late only if we never saw the send. */
static const double RECORD_TIME_LIMIT = 2;
/* An earlier receive is still taking its message, or is in another thread's hands. */
static const double TURN_TIME_LIMIT = 0.005;

struct piggyback_data_wait {
    struct wait wait;
    struct posted_receive *receive;
    struct peer_group *group;
    int source, tag;
};

static bool is_settled(struct wait *base)
{
    const struct piggyback_data_wait *wait = (struct piggyback_data_wait *)base;
    if (wait->receive->state == RECEIVE_DEFERRED)
        posted_harvest(wait->group, wait->source, wait->tag, wait->receive);
    if (wait->receive->state == RECEIVE_UNPAIRED)
        channel_poll_once();
    return wait->receive->state >= RECEIVE_PAIRED;
}

static void await_record(struct call *call, struct posted_receive *receive)
{
    struct piggyback_data_wait wait = {{.call = call, .is_over = is_settled},
                                       receive,
                                       receive->group,
                                       receive->source,
                                       receive->tag};
    peers_lock();
    bool is_over = is_settled(&wait.wait) || !piggybacks_expected_from(receive->source);
    bool is_deferred = receive->state == RECEIVE_DEFERRED;
    peers_unlock();
    wait.wait.time_limit = is_deferred ? TURN_TIME_LIMIT : RECORD_TIME_LIMIT;
    if (is_over || wait_run(&wait.wait) || is_deferred)
        return;
    peers_lock();
    ledger_lose_count(receive->group, "word of a message did not come");
    peers_unlock();
}

void piggyback_data_unload(struct call *call, struct call *origin, struct posted_receive *receive,
                           const MPI_Status *status, enum unloading which)
{
    if (receive && piggybacks_enabled)
        await_record(call, receive);
    peers_lock();
    const struct arrival *arrival = receive ? receive->arrival : NULL;
    if (piggybacks_enabled || (arrival && arrival->piggyback_data.size))
        piggybacks_unload(origin, status, arrival ? &arrival->piggyback_data : NULL, which);
    peers_unlock();
}

static const struct arrival *find_probed(const struct piggyback_data_wait *wait)
{
    if (posted_harvest(wait->group, wait->source, wait->tag, NULL) ||
        posted_may_take(wait->group, wait->source, wait->tag))
        return NULL;
    return ledger_find_arrival(ledger_context(wait->group, false), wait->source, wait->tag);
}

static bool probed_has_come(struct wait *wait)
{
    channel_poll_once();
    return find_probed((struct piggyback_data_wait *)wait);
}

void piggyback_data_unload_probed(struct transfer *probe, struct peer_group *group)
{
    struct piggyback_data_wait wait = {
        .wait = {.call = &probe->call, .is_over = probed_has_come, .time_limit = TURN_TIME_LIMIT},
        .group = group,
        .tag = probe->status->MPI_TAG};
    bool is_counted = group && !group->has_lost_count;
    if (is_counted) {
        wait.source = peer_group_target(group, probe->status->MPI_SOURCE);
        wait_run(&wait.wait);
    }
    peers_lock();
    const struct arrival *arrival = is_counted ? find_probed(&wait) : NULL;
    piggybacks_unload(&probe->call, probe->status, arrival ? &arrival->piggyback_data : NULL,
                      UNLOAD_FOR_PROBE);
    peers_unlock();
}
