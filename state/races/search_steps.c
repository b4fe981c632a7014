/* The order that each kind of step gives. */
#include "state/lifecycle.h"
#include "state/races/collective_log.h"
#include "state/races/search_parts.h"

#include <sys/param.h>

#define PRESENT UINT64_MAX /* as a position: all that the rank has done so far */

/* The wildcard had got its message by some point that precedes the send. */
static void follow_wildcard(struct search *search, uint64_t number)
{
    const struct wildcard *wildcard = wildcard_numbered(number);
    if (lifecycle.world_rank == search->asker && number == search->wildcard)
        search_end(search, SEARCH_ORDERED);
    else if (wildcard->state == WILDCARD_PAIRED)
        search_precedes_send(search, wildcard->sender, wildcard->sent_at);
    else if (wildcard->state == WILDCARD_MATCHED)
        search_wait_for(search, wildcard->sender);
    else if (wildcard->state == WILDCARD_PENDING)
        search_wait_for(search, lifecycle.world_rank);
}

static uint64_t wildcard_that_took(const struct step *receive)
{
    uint64_t number = wildcard_count;
    for (const struct wildcard *wildcard; (wildcard = wildcard_numbered(number)); number--)
        if (wildcard->state == WILDCARD_PAIRED && !wildcard->is_probe &&
            wildcard->sender == receive->peer && wildcard->message == receive->message)
            return number;
    return 0;
}

/* The receive had matched before the send. So had all earlier wildcards that fit its message, or
 * that fit the messages of those. A step does not tell its communicator, so for a named receive the
 * wildcards of all communicators count. */
static void follow_match(struct search *search, const struct step *receive)
{
    uint64_t own = wildcard_that_took(receive), number = own ? own : wildcard_count;
    uint64_t context = own ? wildcard_numbered(own)->context : 0;
    bool has_several_tags = false;
    search_precedes_send(search, lifecycle.world_rank, receive->posted_at);
    for (const struct wildcard *wildcard; (wildcard = wildcard_numbered(number)); number--) {
        if (wildcard->is_probe ||
            wildcard->posted_at + (!own && !wildcard->precedes_named) > receive->posted_at ||
            (wildcard->state == WILDCARD_PENDING && !has_several_tags) ||
            (wildcard->settled_at <= receive->posted_at && number != own) ||
            (own && wildcard->context != context) ||
            (wildcard->tag != receive->tag && wildcard->tag != MPI_ANY_TAG && !has_several_tags))
            continue;
        has_several_tags |=
            wildcard->state != WILDCARD_FAILED && wildcard->sent_tag != receive->tag;
        if (wildcard->state != WILDCARD_PENDING)
            follow_wildcard(search, number);
    }
}

/* False if this rank cannot tell yet. */
static bool find_posting(struct search *search, const struct search_lookup *lookup)
{
    for (uint64_t position = history.recorded; position-- > history_oldest();) {
        const struct step *step = history_step(position);
        if (step->kind == STEP_RECEIVE && step->peer == lookup->sender &&
            step->message == lookup->value) {
            follow_match(search, step);
            return search->result != SEARCH_WAITS;
        }
    }
    struct peer *sender = peer_of(lookup->sender);
    if (lookup->value > sender->messages.postings.count ||
        pairing_find_numbered(sender, lookup->value)) {
        search_wait_for(search, lookup->sender);
        return false;
    }
    /* Its step has been overwritten, or the program has yet to complete the receive. */
    search_precedes_send(search, lifecycle.world_rank, history.recorded);
    return true;
}

void search_find_postings(struct search *search)
{
    for (unsigned index = search->lookup_count; index-- > 0 && search->result == SEARCH_GOES_ON;) {
        struct search_lookup *lookup = &search->lookups[index];
        if (lookup->kind == LOOKUP_POSTING_BEFORE_SEND &&
            lookup->receiver == lifecycle.world_rank && find_posting(search, lookup))
            *lookup = search->lookups[--search->lookup_count];
    }
}

/* A probe's `posted_at` is that of the receive which took its message. Receives that were posted
 * together cannot be told apart, so all of them count. */
static void follow_probe(struct search *search, const struct step *probe, uint64_t position)
{
    enum { MAX_POSTED_TOGETHER = 64 };
    const struct watched_sender *sender = peer_of(probe->peer)->messages.watched;
    if (!probe->posted_at && !(sender->probe.is_open && sender->probe.position == position)) {
        search_precedes_send(search, probe->peer, PRESENT);
        return;
    }
    uint64_t end = history.recorded;
    bool is_found = false;
    for (position = probe->posted_at; position && position < end; position++) {
        const struct step *step = history_step(position);
        if ((step->kind != STEP_RECEIVE && step->kind != STEP_UNPAIRED_RECEIVE) ||
            step->peer != probe->peer || step->tag != probe->tag ||
            step->posted_at != probe->posted_at)
            continue;
        if (step->kind == STEP_UNPAIRED_RECEIVE)
            search_wait_for(search, step->peer);
        else
            search_precedes_send(search, step->peer, step->peer_position);
        is_found = true;
        end = MIN(end, position + MAX_POSTED_TOGETHER);
    }
    if (!is_found)
        search_wait_for(search, probe->peer);
}

/* Whether a later blocking call before `end` takes order from the same ranks, or from more. */
static bool is_superseded(const struct step *collective, uint64_t position, uint64_t end)
{
    enum { MAX_LOOKED_AT = 256, BLOCKING_TAKER = MEMBER_BLOCKS | MEMBER_TAKES_ORDER };
    for (end = MIN(end, position + MAX_LOOKED_AT);
         collective->tag & MEMBER_BLOCKS && ++position < end;) {
        const struct step *later = history_step(position);
        if (later->kind == STEP_LOGGED_COLLECTIVE &&
            (later->tag & BLOCKING_TAKER) == BLOCKING_TAKER &&
            later->peer_position == collective->peer_position &&
            (later->peer < 0 || later->peer == collective->peer))
            return true;
    }
    return false;
}

static void follow_collective(struct search *search, const struct step *step)
{
    if (search_find_lookup(search, LOOKUP_ENTRY_BEFORE_SEND, step->message))
        return;
    search_add_lookup(search,
                      (struct search_lookup){step->message, .kind = LOOKUP_ENTRY_BEFORE_SEND});
    const struct peer_group *group = peer_group_find(step->peer_position);
    if (step->peer >= 0)
        search_plan_visit(search, step->peer);
    else
        search_plan_visits(search, group ? group : job_peers);
}

static void follow_step(struct search *search, uint64_t position, uint64_t end)
{
    const struct step *step = history_step(position);
    if (step->kind == STEP_RECEIVE) {
        search_precedes_send(search, step->peer, step->peer_position);
    } else if (step->kind == STEP_UNPAIRED_RECEIVE &&
               step->function->descriptor == DESCRIPTOR_TRANSFER) {
        search_wait_for(search, step->peer);
    } else if (step->kind == STEP_SYNCHRONOUS_SEND) {
        search_add_lookup(search, (struct search_lookup){step->message, lifecycle.world_rank,
                                                         step->peer, LOOKUP_POSTING_BEFORE_SEND});
        search_plan_visit(search, step->peer);
    } else if (step->kind == STEP_PROBE) {
        follow_probe(search, step, position);
    } else if (step->kind == STEP_LOGGED_COLLECTIVE && step->tag & MEMBER_TAKES_ORDER &&
               !is_superseded(step, position, end)) {
        follow_collective(search, step);
    }
}

void search_follow_steps(struct search *search, struct search_rank *own)
{
    own->before_send = MIN(own->before_send, history.recorded);
    own->followed = MAX(own->followed, MAX(own->before_wildcard, history_oldest()));
    while (own->followed < own->before_send && search->result == SEARCH_GOES_ON) {
        follow_step(search, own->followed, own->before_send);
        own->followed += search->result != SEARCH_WAITS;
    }
    uint64_t number = wildcard_count;
    for (const struct wildcard *wildcard; (wildcard = wildcard_numbered(number)); number--)
        if (wildcard->was_overtaken && wildcard->settled_at > own->before_wildcard &&
            wildcard->settled_at <= own->before_send)
            follow_wildcard(search, number);
}
