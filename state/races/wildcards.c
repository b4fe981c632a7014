#include "state/races/wildcards.h"

#include "report/rule.h"
#include "state/abi/abi.h"
#include "state/races/collective_log.h"
#include "state/replay/step.h"
#include "state/thread.h"

#include <sys/param.h>

/* For this many steps after the latest wildcard, named receives are compared with the wildcards. */
enum { WATCHED_STEPS = 1 << 15 };
/* A loop may poll with several probes in turn. */
enum { MAX_PROBES_IN_TURN = 8 };

uint64_t wildcard_count;
struct wildcard *wildcard_ring;

static uint64_t pending_count, watched_until;
static uint64_t count_at_latest_receive;

static bool are_wanted(void)
{
    return rule_enabled(RULE_MESSAGE_RACE) || replay_wants_races();
}

struct watched_sender *watched_sender_of(struct peer *peer)
{
    if (UNLIKELY(!peer->messages.watched))
        peer->messages.watched = peers_allocate(sizeof *peer->messages.watched);
    return peer->messages.watched;
}

static void update_attention(struct peer *peer)
{
    peer->messages.needs_attention =
        peers_are_watched || peer->messages.was_probed ||
        (peer->messages.watched && peer->messages.watched->probe.is_open);
}

static COLD void set_watching(bool is_on)
{
    peers_are_watched = is_on;
    for (struct peer *peer = peer_list; peer; peer = peer->next)
        update_attention(peer);
    /* The receives in between are not seen, so nothing after them is compared with these. */
    for (struct peer_group *group = peer_groups; group; group = group->hh.next)
        group->latest_wildcard = 0;
    if (!wildcard_ring)
        wildcard_ring = peers_allocate(WILDCARDS_KEPT * sizeof *wildcard_ring);
    collective_log_start();
}

static struct receive_site *site_of(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    struct receive_site *site = receive_site_of(call_stack(call), call->function);
    site->has_any_source |= transfer->source == MPI_ANY_SOURCE;
    site->has_any_tag |= transfer->receive_tag == MPI_ANY_TAG;
    site->is_nonblocking = !call_is_blocking(call);
    site->is_polled = transfer->flag;
    site->takes_nothing = transfer->receive_mode == PROBE_PLAIN;
    /* Another thread's collectives do not separate this thread's rounds. */
    if (collective_log.thread && collective_log.thread != this_thread)
        site->spans_phases = site->rounds->are_uneven = true;
    site->ignores_status = transfer->status == &transfer->own_status;
    receive_site_note_buffer(site, transfer->receive.address);
    return site;
}

static bool is_in_series(const struct wildcard *last, const struct wildcard *next)
{
    return last->site == next->site && last->source == next->source && last->tag == next->tag &&
           last->capacity == next->capacity && last->phase == next->phase &&
           last->barrier == next->barrier &&
           (last->round == next->round || next->site->rounds->are_uneven) && !replay_wants_races();
}

static struct wildcard *add(struct receive_site *site, struct peer_group *group,
                            const struct transfer *transfer, int64_t capacity, uint64_t round)
{
    if (UNLIKELY(!peers_are_watched))
        set_watching(true);
    watched_until = history.recorded + WATCHED_STEPS;
    int source = transfer->source;
    struct wildcard *wildcard = &wildcard_ring[++wildcard_count % WILDCARDS_KEPT];
    wildcard->site = site;
    wildcard->context = group->id;
    wildcard->source = source == MPI_ANY_SOURCE ? source : peer_group_target(group, source);
    wildcard->tag = transfer->receive_tag;
    wildcard->capacity = capacity;
    wildcard->posted_at = history.recorded;
    wildcard->settled_at = UINT64_MAX;
    wildcard->phase = collective_log.phase;
    wildcard->barrier = collective_log.barrier;
    wildcard->round = (uint32_t)round;
    wildcard->state = WILDCARD_PENDING;
    wildcard->is_probe = site->takes_nothing;
    wildcard->is_sized_by_probe = wildcard->precedes_named = wildcard->was_overtaken = false;
    const struct wildcard *last = wildcard_numbered(group->latest_wildcard);
    wildcard->earlier =
        last && is_in_series(last, wildcard) ? last->earlier : group->latest_wildcard;
    group->latest_wildcard = wildcard_count;
    return wildcard;
}

/* For a receive that is posted, or a probe that has found a message. */
static struct wildcard *add_taker(struct transfer *transfer, struct peer_group *group,
                                  int64_t capacity)
{
    struct receive_site *site = site_of(transfer);
    const struct wildcard *last = wildcard_numbered(group->latest_wildcard);
    receive_site_note_posting(site, last && last->tag == transfer->receive_tag ? last->site : NULL,
                              transfer->receive.address);
    return add(site, group, transfer, capacity, site->rounds->count);
}

static uint64_t replay_step(const struct transfer *transfer)
{
    return UNLIKELY(replay_wants_races()) ? replay_step_of(transfer) : 0;
}

/* If the receive takes the message that a probe has found, tells the probe's step so. */
static const struct watched_sender *close_probe(const struct posted_receive *receive)
{
    struct watched_sender *sender = peer_of(receive->source)->messages.watched;
    if (!sender || !sender->probe.is_open || sender->probe.context != receive->envelope->context ||
        (sender->probe.tag != receive->tag && receive->tag != MPI_ANY_TAG) ||
        receive->posted_at <= sender->probe.position)
        return NULL;
    sender->probe.is_open = false;
    if (sender->probe.position >= history_oldest())
        history_step(sender->probe.position)->posted_at = receive->posted_at;
    return sender;
}

static void watch(struct posted_receive *receive, uint64_t own, uint64_t earlier)
{
    receive->is_watched = true;
    receive->wildcard = own;
    receive->phase = collective_log.phase;
    receive->earlier_wildcard = earlier;
    receive->wildcard_count = count_at_latest_receive = wildcard_count;
}

/* Marks the wildcards that precede a named receive at the same position. To post a receive adds no
 * step, so positions alone do not tell that order. */
static void note_named_behind(void)
{
    uint64_t number = wildcard_count;
    for (struct wildcard *wildcard;
         (wildcard = wildcard_numbered(number)) && wildcard->posted_at == history.recorded &&
         !wildcard->precedes_named;
         number--)
        wildcard->precedes_named = true;
}

/* If a probe has chosen the message, the receive counts as part of that probe's wildcard. */
static void post_named(struct posted_receive *receive)
{
    struct peer *peer = peer_of(receive->source);
    const struct watched_sender *probed = close_probe(receive);
    const struct wildcard *probe = probed ? wildcard_numbered(probed->probe.wildcard) : NULL;
    receive->is_wildcard |= peer->messages.was_probed;
    peer->messages.was_probed = false;
    if (peers_are_watched && history.recorded > watched_until && pending_count == 0)
        set_watching(false);
    update_attention(peer);
    if (!peers_are_watched)
        return;
    note_named_behind();
    if (probe)
        watch(receive, probed->probe.wildcard, probe->earlier);
    else if (wildcard_numbered(receive->group->latest_wildcard))
        watch(receive, 0, receive->group->latest_wildcard);
}

void wildcards_note_posting(struct posted_receive *receive, struct transfer *transfer)
{
    uint64_t step = receive->is_wildcard ? replay_step(transfer) : 0;
    if (transfer->source != MPI_ANY_SOURCE) {
        post_named(receive);
        if (receive->is_watched)
            receive->site = site_of(transfer);
        return;
    }
    if (!are_wanted())
        return;
    struct wildcard *wildcard = add_taker(transfer, receive->group, receive->capacity);
    wildcard->stamp = receive->stamp;
    wildcard->replay_step = step;
    receive->site = wildcard->site;
    pending_count++;
    watch(receive, wildcard_count, wildcard->earlier);
}

static void settle(struct wildcard *wildcard, enum wildcard_state state, uint64_t position)
{
    wildcard->site->spans_phases |= wildcard->phase != collective_log.phase;
    wildcard->state = (uint8_t)state;
    wildcard->settled_at = MIN(wildcard->settled_at, position);
    wildcard->barrier = collective_log.barrier;
}

/* A receive gets a message only once all earlier ones that fit it have got theirs. */
static void settle_earlier(const struct posted_receive *receive, uint64_t position)
{
    uint64_t number = receive->wildcard_count;
    for (struct wildcard *wildcard; (wildcard = wildcard_numbered(number)); number--) {
        if (number == receive->wildcard || wildcard->is_probe ||
            !wildcard_fits(wildcard, receive->group->id, receive->source, receive->tag))
            continue;
        if (wildcard->settled_at > position) {
            wildcard->settled_at = position;
            wildcard->was_overtaken = true;
        } else if (wildcard->state != WILDCARD_FAILED &&
                   (wildcard->state == WILDCARD_PENDING ? wildcard->tag : wildcard->sent_tag) ==
                       receive->tag) {
            break; /* it has settled the others in its turn */
        }
    }
}

static bool is_from_any_source(const struct posted_receive *receive)
{
    return receive->envelope->source == MPI_ANY_SOURCE;
}

void wildcards_note_match(struct posted_receive *receive)
{
    if (!is_from_any_source(receive))
        return;
    const struct watched_sender *probed = close_probe(receive);
    struct wildcard *wildcard = wildcard_numbered(receive->wildcard);
    pending_count--;
    receive_site_note_match(receive->site, peer_of(receive->source), receive->tag);
    if (!wildcard)
        return;
    settle(wildcard, WILDCARD_MATCHED, history.recorded + 1);
    wildcard->sender = receive->source;
    wildcard->sent_tag = receive->tag;
    if (UNLIKELY(probed)) {
        const struct wildcard *probe = wildcard_numbered(probed->probe.wildcard);
        wildcard->is_sized_by_probe = probed->probe.bytes == wildcard->capacity;
        receive->site->has_gone_on |= probe && probe->site->is_polled;
        if (probe)
            probe->site->precedes_wildcard = true;
    }
    if (UNLIKELY(wildcard->was_overtaken))
        settle_earlier(receive, wildcard->settled_at);
}

void wildcards_note_cancel(const struct posted_receive *receive)
{
    if (!is_from_any_source(receive))
        return;
    struct wildcard *wildcard = wildcard_numbered(receive->wildcard);
    pending_count--;
    receive_site_note_cancel(receive->site);
    if (wildcard)
        settle(wildcard, WILDCARD_FAILED, history.recorded);
}

void wildcards_note_overtaking(const struct posted_receive *receive)
{
    settle_earlier(receive, history.recorded + 1);
}

/* Finds the same failed probe again, with no receive in between. Only the latest one counts. */
static struct wildcard *find_repeated(const struct receive_site *site,
                                      const struct peer_group *group, const struct transfer *probe)
{
    int source =
        probe->source == MPI_ANY_SOURCE ? probe->source : peer_group_target(group, probe->source);
    for (uint64_t number = wildcard_count;
         number > count_at_latest_receive && wildcard_count - number < MAX_PROBES_IN_TURN;
         number--) {
        struct wildcard *wildcard = wildcard_numbered(number);
        if (wildcard->site == site && wildcard->state == WILDCARD_FAILED &&
            wildcard->context == group->id && wildcard->source == source &&
            wildcard->tag == probe->receive_tag && wildcard->phase == collective_log.phase &&
            wildcard->barrier == collective_log.barrier && peers_are_watched)
            return wildcard;
    }
    return NULL;
}

static void note_failure(struct transfer *probe, struct peer_group *group, uint64_t stamp)
{
    struct receive_site *site = site_of(probe);
    struct wildcard *wildcard = find_repeated(site, group, probe);
    uint64_t round = site->rounds->count + rounds_are_between(site->rounds);
    if (!wildcard)
        wildcard = add(site, group, probe, INT64_MAX, round);
    wildcard->round = (uint32_t)round;
    receive_site_note_failed_probe(site);
    wildcard->state = WILDCARD_FAILED;
    wildcard->is_probe = true;
    wildcard->stamp = stamp;
    wildcard->posted_at = wildcard->settled_at = history.recorded;
    wildcard->replay_step = replay_step(probe);
}

static uint64_t note_success(struct transfer *probe, struct peer_group *group, struct peer *peer,
                             int tag, uint64_t stamp)
{
    struct wildcard *wildcard = add_taker(probe, group, INT64_MAX);
    receive_site_note_match(wildcard->site, peer, tag);
    wildcard->state = WILDCARD_MATCHED;
    wildcard->settled_at = history.recorded + 1;
    wildcard->sender = peer->rank;
    wildcard->sent_tag = tag;
    wildcard->stamp = stamp;
    wildcard->replay_step = replay_step(probe);
    return wildcard_count;
}

void wildcards_note_probe(struct transfer *probe, struct peer_group *group, const MPI_Status *found,
                          uint64_t stamp)
{
    bool has_wildcard = probe->source == MPI_ANY_SOURCE || probe->receive_tag == MPI_ANY_TAG;
    bool is_kept = has_wildcard && (probe->flag || probe->source == MPI_ANY_SOURCE) && are_wanted();
    if (!found) {
        if (is_kept)
            note_failure(probe, group, stamp);
        return;
    }
    struct peer *peer = peer_of(peer_group_target(group, found->MPI_SOURCE));
    if (has_wildcard || probe->flag)
        peer->messages.needs_attention = peer->messages.was_probed = true;
    if (!is_kept && !collective_log_admits_step())
        return;
    struct watched_sender *sender = watched_sender_of(peer);
    peer->messages.needs_attention = true;
    if (sender->probe.is_open && sender->probe.context == group->id &&
        sender->probe.tag == found->MPI_TAG) {
        const struct wildcard *first = wildcard_numbered(sender->probe.wildcard);
        if (first && first->site->stack == call_stack(&probe->call))
            first->site->leaves_messages = true;
        return;
    }
    uint64_t number = is_kept ? note_success(probe, group, peer, found->MPI_TAG, stamp) : 0;
    sender->probe = (__typeof__(sender->probe)){
        true, group->id, found->MPI_TAG, abi_status_bytes(found), history.recorded, number};
    history_add_marker(STEP_PROBE, peer->rank)->tag = found->MPI_TAG;
}
