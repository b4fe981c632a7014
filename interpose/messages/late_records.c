/* A message can arrive before the sender's record of it. Usually the checks then run later, but a
 * truncation and piggyback data cannot be put off, so the receiving call waits for the record. */
#include "checks/messages/messages.h"
#include "interpose/messages/match.h"

/* The record is this late only if its sender computes, or if we never saw the send. */
static const double RECORD_TIME_LIMIT = 2;
/* An earlier receive is still taking its message, or is in another thread's hands. */
static const double TURN_TIME_LIMIT = 0.005;

static bool is_settled(struct wait *wait)
{
    struct posted_receive *receive = wait->subject;
    if (receive->state == RECEIVE_DEFERRED)
        posted_poll(receive->envelope->context, receive->source, receive->tag, receive);
    if (receive->state == RECEIVE_UNPAIRED)
        channel_poll_once();
    messages_check_paired();
    return receive->state >= RECEIVE_PAIRED;
}

COLD void late_records_report_truncation(struct call *call, struct posted_receive *receive)
{
    if (!receive->is_reported && receive->type && receive->source != MPI_ANY_SOURCE) {
        channel_send(receive->source, TOPIC_FLUSH_REQUEST, NULL, 0);
        wait_run(&(struct wait){call, is_settled, NULL, receive, .time_limit = RECORD_TIME_LIMIT});
        peers_lock();
        messages_check_truncated(receive);
        peers_unlock();
    }
    call->has_error |= receive->is_reported || !receive->type;
}

void late_records_unload(struct call *call, struct call *origin, struct posted_receive *receive,
                         const MPI_Status *status, bool is_probe)
{
    struct wait wait = {call, is_settled, .subject = receive};
    peers_lock();
    if (receive && piggybacks_enabled && !is_settled(&wait) &&
        piggybacks_expected_from(receive->source)) {
        bool is_deferred = receive->state == RECEIVE_DEFERRED;
        wait.time_limit = is_deferred ? TURN_TIME_LIMIT : RECORD_TIME_LIMIT;
        peers_unlock();
        bool has_come = wait_run(&wait);
        peers_lock();
        if (!has_come && !is_deferred)
            pairing_lose_track(receive->group, "word of a message did not come");
    }
    const struct arrival *arrival = receive ? receive->arrival : NULL;
    if (piggybacks_enabled || (arrival && arrival->piggyback_data.size))
        piggybacks_unload(origin, status, arrival ? &arrival->piggyback_data : NULL, is_probe);
    peers_unlock();
}

/* NULL while an earlier receive might be the one that the oldest such record belongs to. */
static const struct arrival *find_probed(const struct transfer *probe, struct peer_group *group)
{
    int source = peer_group_target(group, probe->status->MPI_SOURCE), tag = probe->status->MPI_TAG;
    if (posted_poll(pairing_context(group, false), source, tag, NULL))
        return NULL;
    return pairing_find_arrival(pairing_context(group, false), source, tag);
}

static bool probed_has_come(struct wait *wait)
{
    channel_poll_once();
    return find_probed((const struct transfer *)wait->call, wait->subject);
}

void late_records_unload_probed(struct transfer *probe, struct peer_group *group)
{
    bool is_tracked = group && !group->has_lost_track;
    if (is_tracked)
        wait_run(&(struct wait){&probe->call, probed_has_come, NULL, group,
                                .time_limit = TURN_TIME_LIMIT});
    peers_lock();
    const struct arrival *arrival = is_tracked ? find_probed(probe, group) : NULL;
    piggybacks_unload(&probe->call, probe->status, arrival ? &arrival->piggyback_data : NULL, true);
    peers_unlock();
}
