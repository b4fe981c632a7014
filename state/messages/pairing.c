#include "state/messages/pairing.h"

#include "report/rank.h"
#include "state/datatype/signature.h"
#include "state/lifecycle.h"
#include "state/races/suspects.h"
#include "state/transport/channel.h"
#include "state/transport/piggyback.h"

#include <utlist.h>

/* Far more than a sender keeps in a batch, so the records of these receives will never come. */
enum { MAX_UNPAIRED_RECEIVES = 1 << 15 };

static const char UNSEEN_CALLS[] = "some went through calls that mpiguard does not see";

static struct pool arrival_pool, receive_pool;
static struct posted_receive *last_offered;
static bool has_lost_track_of_any;

struct posted_receive *pairing_offered;
uint64_t pairing_last_stamp;
bool pairing_has_seen_ready_send;

static inline void free_arrival(struct arrival *arrival)
{
    sender_site_release(arrival->site);
    if (UNLIKELY(arrival->piggyback_data.bytes))
        byte_buffer_free(&arrival->piggyback_data);
    pool_give(&arrival_pool, arrival);
}

static ALWAYS_INLINE void set_posting(const struct arrival *arrival, uint64_t position)
{
    postings_set(&peer_table[arrival->sender]->messages.postings, arrival->number, position,
                 history.simulated);
}

/* For one that will never be paired. */
static COLD void discard_arrival(struct arrival *arrival)
{
    set_posting(arrival, 0);
    free_arrival(arrival);
}

static inline void unlist_arrival(struct arrival *arrival, struct envelope *envelope)
{
    struct peer *peer = peer_table[arrival->sender];
    if (peer->messages.bookmark == arrival)
        peer->messages.bookmark = arrival->next;
    DL_DELETE(peer->messages.arrivals, arrival);
    DL_DELETE2(envelope->arrivals, arrival, prev_alike, next_alike);
}

ALWAYS_INLINE struct posted_receive *pairing_new_receive(void)
{
    return peers_take(&receive_pool, sizeof(struct posted_receive));
}

void pairing_free_receive(struct posted_receive *receive)
{
    if (receive->arrival)
        free_arrival(receive->arrival);
    datatype_release(receive->type);
    peer_group_release_locked(receive->group);
    pool_give(&receive_pool, receive);
}

/* Passes on a reference. */
static inline void offer(struct posted_receive *receive)
{
    receive->next = NULL;
    *(pairing_offered ? &last_offered->next : &pairing_offered) = receive;
    last_offered = receive;
}

void pairing_offer(struct posted_receive *receive)
{
    receive->references++;
    offer(receive);
}

static inline void complete_step(struct step *step, uint64_t message, struct history_mark mark)
{
    step->kind = STEP_RECEIVE;
    step->message = message;
    step->peer_position = mark.position;
}

ALWAYS_INLINE struct step *pairing_add_step(struct posted_receive *receive, struct call *origin,
                                            bool depends_on_timing)
{
    struct step *step = history_add(
        origin, receive->state == RECEIVE_DROPPED ? STEP_NOTHING : STEP_UNPAIRED_RECEIVE,
        receive->source);
    step->tag = receive->tag;
    step->posted_at = receive->posted_at;
    /* For ||, the compiler loads both flags at once, which waits until all earlier stores are done.
     */
    step->is_wildcard = receive->is_wildcard | receive->may_be_cancelled;
    if (depends_on_timing || step->is_wildcard)
        history_note_timing(step);
    receive->has_step = true;
    receive->step_position = history.recorded - 1;
    if (receive->arrival) {
        complete_step(step, receive->arrival->number, receive->arrival->record.mark);
        set_posting(receive->arrival, receive->posted_at);
    }
    return step;
}

static bool has_live_step(const struct posted_receive *receive)
{
    return receive->has_step && receive->step_position >= history.simulated;
}

/* The simulation has skipped its step, which may still show what orders the ranks. */
static NOINLINE void complete_old_step(const struct posted_receive *receive, uint64_t message,
                                       struct history_mark mark)
{
    if (receive->step_position >= history_oldest())
        complete_step(history_step(receive->step_position), message, mark);
}

/* We cannot tell which message it took. */
static COLD void give_up(struct posted_receive *receive)
{
    receive->state = RECEIVE_DROPPED;
    if (has_live_step(receive))
        history_step(receive->step_position)->kind = STEP_NOTHING;
    pairing_release_receive(receive);
}

/* Open MPI cuts a rank's message to itself short, and the status has no error. */
static COLD bool was_cut_silently(const struct posted_receive *receive,
                                  const struct arrival *arrival)
{
    return arrival->sender == lifecycle.world_rank && receive->bytes == receive->capacity &&
           arrival->record.bytes > receive->capacity;
}

static NOINLINE void pass_on_slowly(struct posted_receive *receive)
{
    if (receive->is_watched)
        suspects_note_pair(receive);
    if (receive->is_described)
        offer(receive);
    else
        pairing_release_receive(receive);
}

/* If the sizes differ, the count of messages is off, and every later pair would be wrong too. */
static ALWAYS_INLINE void pair(struct posted_receive *receive, struct arrival *arrival)
{
    int64_t sent = arrival->record.bytes;
    if (UNLIKELY(receive->bytes != sent) && receive->bytes != BYTES_UNKNOWN &&
        sent != BYTES_UNKNOWN && !was_cut_silently(receive, arrival)) {
        pairing_lose_track(receive->group, UNSEEN_CALLS);
        discard_arrival(arrival);
        give_up(receive);
        return;
    }
    receive->state = RECEIVE_PAIRED;
    receive->arrival = arrival;
    bool has_step = has_live_step(receive);
    if (has_step)
        complete_step(history_step(receive->step_position), arrival->number, arrival->record.mark);
    else if (UNLIKELY(receive->has_step))
        complete_old_step(receive, arrival->number, arrival->record.mark);
    set_posting(arrival, has_step ? receive->posted_at : 0);
    if (LIKELY(!receive->is_watched && receive->is_described))
        offer(receive);
    else
        pass_on_slowly(receive);
}

static struct arrival *find_from(const struct peer *peer, uint64_t context, int tag)
{
    if (tag != MPI_ANY_TAG) {
        const struct envelope *envelope = envelope_find(context, peer->rank, tag);
        return envelope ? envelope->arrivals : NULL;
    }
    struct arrival *arrival = peer->messages.arrivals;
    while (arrival && arrival->record.context != context)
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

ALWAYS_INLINE void pairing_add_receive(struct posted_receive *receive, struct envelope *envelope)
{
    struct arrival *arrival = envelope->arrivals;
    if (UNLIKELY(receive->group->has_lost_track || peers_memory_is_short)) {
        give_up(receive);
    } else if (arrival) {
        unlist_arrival(arrival, envelope);
        pair(receive, arrival);
    } else {
        receive->state = RECEIVE_UNPAIRED;
        receive->envelope = envelope;
        DL_APPEND(envelope->unpaired, receive);
        if (UNLIKELY(++peer_of(receive->source)->messages.receive_count > MAX_UNPAIRED_RECEIVES))
            pairing_lose_track(receive->group, UNSEEN_CALLS);
    }
}

static inline struct posted_receive *take_unpaired(struct peer *peer, struct envelope *envelope)
{
    struct posted_receive *receive = envelope->unpaired;
    DL_DELETE(envelope->unpaired, receive);
    peer->messages.receive_count--;
    return receive;
}

static inline bool is_untracked(const struct send_record *record)
{
    const struct peer_group *group = UNLIKELY(has_lost_track_of_any)
                                         ? peer_group_find(record->context - record->is_partitioned)
                                         : NULL;
    return peers_memory_is_short || (group && group->has_lost_track);
}

static ALWAYS_INLINE struct arrival *new_arrival(struct peer *peer,
                                                 const struct send_record *record)
{
    struct arrival *arrival = peers_take(&arrival_pool, sizeof *arrival);
    postings_add(&peer->messages.postings, arrival, history.simulated);
    arrival->record = *record;
    arrival->sender = peer->rank;
    arrival->number = peer->messages.postings.count;
    arrival->stamp = ++pairing_last_stamp;
    arrival->site = peer->messages.sites.items[record->site];
    arrival->site->references++;
    return arrival;
}

static ALWAYS_INLINE void file_arrival(struct peer *peer, struct arrival *arrival,
                                       struct envelope *envelope)
{
    if (UNLIKELY(is_untracked(&arrival->record))) {
        discard_arrival(arrival);
    } else if (envelope->unpaired) {
        pair(take_unpaired(peer, envelope), arrival);
    } else {
        DL_APPEND(peer->messages.arrivals, arrival);
        DL_APPEND2(envelope->arrivals, arrival, prev_alike, next_alike);
    }
}

static void add_first_arrival(struct peer *peer, struct arrival *arrival)
{
    if (UNLIKELY(arrival->record.mode == SEND_READY))
        peer->messages.sends_ready = pairing_has_seen_ready_send = true;
    envelopes_trim();
    history_note_mark(peer, arrival->record.mark);
    file_arrival(peer, arrival,
                 envelope_of(arrival->record.context, peer->rank, arrival->record.tag));
}

/* Whether the program is done with the receive, and the message fits it. A repeat is never a ready
 * send, so there is then nothing to judge. */
static inline bool needs_only_its_step(const struct posted_receive *receive,
                                       const struct datatype *sent_type, int64_t bytes)
{
    return receive && receive->references == 1 && !receive->is_watched && receive->bytes == bytes &&
           bytes <= receive->capacity && receive->type && sent_type && !peers_memory_is_short &&
           signature_fits((struct signature){sent_type->signature_hash, bytes}, receive->type);
}

/* In a loop most records come after their receives, and need no arrival. */
static inline void pair_in_passing(struct peer *peer, struct envelope *envelope,
                                   struct history_mark mark)
{
    struct postings *postings = &peer->messages.postings;
    struct posted_receive *receive = take_unpaired(peer, envelope);
    bool has_step = has_live_step(receive);
    postings_add(postings, NULL, history.simulated);
    postings_set(postings, postings->count, has_step ? receive->posted_at : 0, history.simulated);
    if (has_step)
        complete_step(history_step(receive->step_position), postings->count, mark);
    else if (receive->has_step)
        complete_old_step(receive, postings->count, mark);
    pairing_free_receive(receive);
}

void pairing_add_arrivals(int sender, const void *bytes, size_t size)
{
    const struct send_record *first = bytes;
    const struct send_repeat *repeat = (const void *)(first + 1);
    const struct send_repeat *end = (const void *)((const char *)bytes + size);
    struct peer *peer = peer_of(sender);
    const struct datatype *type = peer->messages.sites.items[first->site]->type;
    add_first_arrival(peer, new_arrival(peer, first));
    for (; repeat < end; repeat++) {
        struct history_mark mark = {first->mark.position + repeat->mark / 2, repeat->mark % 2};
        struct envelope *envelope = envelope_of(first->context, sender, repeat->tag);
        history_note_mark(peer, mark);
        if (needs_only_its_step(envelope->unpaired, type, first->bytes)) {
            pair_in_passing(peer, envelope, mark);
            continue;
        }
        struct arrival *arrival = new_arrival(peer, first);
        arrival->record.tag = repeat->tag;
        arrival->record.mark = mark;
        file_arrival(peer, arrival, envelope);
    }
}

/* A record from the pool has no piggyback data left. */
void pairing_add_loaded_arrival(int sender, const void *bytes, size_t size)
{
    const struct send_record *record = bytes;
    struct peer *peer = peer_of(sender);
    struct arrival *arrival = new_arrival(peer, record);
    if (size > sizeof *record)
        piggybacks_expand(sender, record + 1, size - sizeof *record, &arrival->piggyback_data);
    add_first_arrival(peer, arrival);
}

static void withdraw(struct arrival *arrival, struct envelope *envelope)
{
    unlist_arrival(arrival, envelope);
    discard_arrival(arrival);
}

struct arrival *pairing_find_numbered(struct peer *peer, uint64_t number)
{
    const struct postings *postings = &peer->messages.postings;
    if (number > postings->count)
        return NULL;
    if (number > postings->dropped)
        return postings_arrival(*postings_slot(postings, number));
    struct arrival *oldest = peer->messages.arrivals;
    if (!oldest || number <= oldest->number)
        return oldest && oldest->number == number ? oldest : NULL;
    struct arrival *arrival = peer->messages.bookmark ? peer->messages.bookmark : oldest;
    while (arrival->number < number && arrival->next)
        arrival = arrival->next;
    while (arrival->number > number)
        arrival = arrival->prev;
    peer->messages.bookmark = arrival;
    return arrival->number == number ? arrival : NULL;
}

static void on_withdrawal(int sender, const void *bytes, size_t size)
{
    (void)size;
    struct arrival *arrival = pairing_find_numbered(peer_of(sender), *(const uint64_t *)bytes);
    if (arrival)
        withdraw(arrival, envelope_of(arrival->record.context, sender, arrival->record.tag));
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
    history_note_always_unseen();
    group->has_lost_track = has_lost_track_of_any = true;
    peer_group_retain(group); /* for good, since records may still come */
    for (struct envelope *envelope = envelopes.all; envelope; envelope = envelope->next) {
        struct arrival *arrival, *next;
        DL_FOREACH_SAFE2 (envelope->arrivals, arrival, next, next_alike) {
            if (is_untracked(&arrival->record))
                withdraw(arrival, envelope);
        }
        while (envelope->unpaired && envelope->unpaired->group == group)
            give_up(take_unpaired(peer_of(envelope->source), envelope));
    }
}
