#include "state/messages/pairing.h"

#include "report/rank.h"
#include "state/transport/channel.h"
#include "state/transport/piggyback.h"

#include <utlist.h>

/* Far more than a sender keeps in a batch, so the records of these receives will never come. */
enum { MAX_UNPAIRED_RECEIVES = 1 << 15 };

static const char UNSEEN_CALLS[] = "some went through calls that mpiguard does not see";

static struct pool arrival_pool, receive_pool;
static struct posted_receive *offered;
static uint64_t last_stamp;
static bool has_lost_track_of_any;

uint64_t pairing_record_send(struct peer_group *group, struct transfer *transfer)
{
    static struct byte_buffer piggyback_data;
    struct call *call = &transfer->call;
    struct peer *peer = peer_of(peer_group_target(group, transfer->destination));
    const struct datatype *type = call->is_unsound ? NULL : transfer->send.type;
    struct send_record record = {
        .context = pairing_context(group, transfer->is_partitioned),
        .bytes = type ? region_bytes((struct region){.count = transfer->send.count, .type = type})
                      : BYTES_UNKNOWN,
        .mark = history_mark(),
        .tag = transfer->send_tag,
        .mode = (uint8_t)transfer->send_mode,
        .is_partitioned = transfer->is_partitioned};
    bool is_urgent = piggybacks_enabled || transfer->send_mode == SEND_READY;
    record.site = sender_site_announce(peer, call, call->is_misdescribed ? NULL : type,
                                       record.bytes, &is_urgent);

    piggyback_data.size = 0;
    if (UNLIKELY(piggybacks_enabled) && !transfer->is_partitioned)
        piggybacks_load(call, &piggyback_data);
    struct send_record *room =
        channel_queue(peer->rank, TOPIC_SEND, sizeof record + piggyback_data.size);
    *room = record;
    if (piggyback_data.size)
        memcpy(room + 1, piggyback_data.bytes, piggyback_data.size);
    if (is_urgent)
        channel_flush(peer->rank);
    return ++peer->messages.sent_count;
}

void pairing_withdraw_send(int receiver, uint64_t number)
{
    channel_send(receiver, TOPIC_SEND_WITHDRAWN, &number, sizeof number);
}

static void free_arrival(struct arrival *arrival)
{
    sender_site_release(arrival->site);
    byte_buffer_free(&arrival->piggyback_data);
    pool_give(&arrival_pool, arrival);
}

struct posted_receive *pairing_new_receive(void)
{
    struct posted_receive *receive = peers_take(&receive_pool, sizeof *receive);
    *receive = (struct posted_receive){.stamp = ++last_stamp, .references = 2};
    return receive;
}

void pairing_release_receive(struct posted_receive *receive)
{
    if (--receive->references > 0)
        return;
    if (receive->arrival)
        free_arrival(receive->arrival);
    datatype_release(receive->type);
    peer_group_release(receive->group);
    pool_give(&receive_pool, receive);
}

void pairing_offer(struct posted_receive *receive)
{
    receive->references++;
    DL_APPEND(offered, receive);
}

struct posted_receive *pairing_take_next(void)
{
    struct posted_receive *receive = offered;
    if (receive)
        DL_DELETE(offered, receive);
    return receive;
}

/* `arrival` is NULL if we cannot tell which message it took. */
static void settle(struct posted_receive *receive, struct arrival *arrival)
{
    receive->state = arrival ? RECEIVE_PAIRED : RECEIVE_DROPPED;
    receive->arrival = arrival;
    if (receive->has_step && receive->step_position >= history.simulated) {
        struct step *step = history_step(receive->step_position);
        step->kind = arrival ? STEP_RECEIVE : STEP_NOTHING;
        step->message = arrival ? arrival->number : 0;
        step->peer_position = arrival ? arrival->record.mark.position : 0;
    }
    if (arrival && receive->is_described)
        pairing_offer(receive);
    pairing_release_receive(receive);
}

/* If the sizes differ, the count of messages is off, and every later pair would be wrong too. */
static void pair(struct posted_receive *receive, struct arrival *arrival)
{
    int64_t sent = arrival->record.bytes;
    if (UNLIKELY(receive->bytes != sent) && receive->bytes != BYTES_UNKNOWN &&
        sent != BYTES_UNKNOWN) {
        pairing_lose_track(receive->group, UNSEEN_CALLS);
        free_arrival(arrival);
        arrival = NULL;
    }
    settle(receive, arrival);
}

static struct arrival *find_from(const struct peer *peer, uint64_t context, int tag)
{
    struct arrival *arrival = peer->messages.arrivals;
    while (arrival && (arrival->record.context != context ||
                       (arrival->record.tag != tag && tag != MPI_ANY_TAG)))
        arrival = arrival->next;
    return arrival;
}

struct arrival *pairing_find_arrival(uint64_t context, int source, int tag)
{
    if (source != MPI_ANY_SOURCE)
        return find_from(peer_of(source), context, tag);
    struct arrival *arrival = NULL;
    for (const struct peer *peer = peer_list; peer && !arrival; peer = peer->next)
        arrival = find_from(peer, context, tag);
    return arrival;
}

void pairing_add_receive(struct posted_receive *receive)
{
    if (UNLIKELY(receive->group->has_lost_track || peers_memory_is_short)) {
        settle(receive, NULL);
        return;
    }
    struct peer *peer = peer_of(receive->source);
    struct arrival *arrival = find_from(peer, receive->context, receive->tag);
    if (arrival) {
        DL_DELETE(peer->messages.arrivals, arrival);
        pair(receive, arrival);
        return;
    }
    receive->state = RECEIVE_UNPAIRED;
    DL_APPEND(peer->messages.receives, receive);
    if (UNLIKELY(++peer->messages.receive_count > MAX_UNPAIRED_RECEIVES))
        pairing_lose_track(receive->group, UNSEEN_CALLS);
}

static void unlist_receive(struct peer *peer, struct posted_receive *receive)
{
    DL_DELETE(peer->messages.receives, receive);
    peer->messages.receive_count--;
}

static bool is_untracked(const struct send_record *record)
{
    const struct peer_group *group =
        has_lost_track_of_any ? peer_group_find(record->context - record->is_partitioned) : NULL;
    return peers_memory_is_short || (group && group->has_lost_track);
}

void pairing_add_arrival(int sender, const void *bytes, size_t size)
{
    const struct send_record *record = bytes;
    struct peer *peer = peer_of(sender);
    struct arrival *arrival = peers_take(&arrival_pool, sizeof *arrival);
    *arrival = (struct arrival){.record = *record,
                                .sender = sender,
                                .number = ++peer->messages.arrived_count,
                                .stamp = ++last_stamp,
                                .site = peer->messages.sites.items[record->site]};
    arrival->site->references++;
    if (UNLIKELY(size > sizeof *record))
        piggybacks_expand(sender, record + 1, size - sizeof *record, &arrival->piggyback_data);
    if (UNLIKELY(is_untracked(record))) {
        free_arrival(arrival);
        return;
    }
    peer->messages.sends_ready |= record->mode == SEND_READY;
    history_note_mark(sender, record->mark);

    struct posted_receive *receive = peer->messages.receives;
    while (receive && (receive->context != record->context || receive->tag != record->tag))
        receive = receive->next;
    if (receive) {
        unlist_receive(peer, receive);
        pair(receive, arrival);
    } else {
        DL_APPEND(peer->messages.arrivals, arrival);
    }
}

static void on_withdrawal(int sender, const void *bytes, size_t size)
{
    (void)size;
    struct peer *peer = peer_of(sender);
    struct arrival *arrival;
    DL_SEARCH_SCALAR(peer->messages.arrivals, arrival, number, *(const uint64_t *)bytes);
    if (arrival) {
        DL_DELETE(peer->messages.arrivals, arrival);
        free_arrival(arrival);
    }
}

static void on_flush_request(int sender, const void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
    channel_flush(sender);
}

void pairing_listen(void)
{
    channel_listen(TOPIC_SEND_SITE, sender_site_add);
    channel_listen(TOPIC_SEND_WITHDRAWN, on_withdrawal);
    channel_listen(TOPIC_FLUSH_REQUEST, on_flush_request);
}

COLD void pairing_lose_track(struct peer_group *group, const char *reason)
{
    if (group->has_lost_track)
        return;
    rank_note_unchecked(RULES_OF_MESSAGES, "matching of one communicator's messages", reason);
    group->has_lost_track = has_lost_track_of_any = true;
    peer_group_retain(group); /* for good, since records may still come */
    for (struct peer *peer = peer_list; peer; peer = peer->next) {
        struct arrival *arrival, *next_arrival;
        DL_FOREACH_SAFE (peer->messages.arrivals, arrival, next_arrival) {
            if (is_untracked(&arrival->record)) {
                DL_DELETE(peer->messages.arrivals, arrival);
                free_arrival(arrival);
            }
        }
        struct posted_receive *receive, *next_receive;
        DL_FOREACH_SAFE (peer->messages.receives, receive, next_receive) {
            if (receive->group == group) {
                unlist_receive(peer, receive);
                settle(receive, NULL);
            }
        }
    }
}
