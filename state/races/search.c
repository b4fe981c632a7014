#include "state/races/search.h"

#include "state/lifecycle.h"
#include "state/order/actor.h"
#include "state/races/meetings.h"
#include "state/rma/order/unseen.h"
#include "state/transport/piggyback.h"

#include <sys/param.h>

/* What preceded the wildcard only spares work, so it gets a part of the room and of the time. */
enum { MAX_STEPS_BEFORE_WILDCARD = 512, MAX_KEYS_PER_RANK = 4 };

#define PRESENT UINT64_MAX /* as a position: all that the rank has done so far */

static void end(struct search *search, enum search_result result)
{
    if (search->result == SEARCH_GOES_ON || result == SEARCH_ORDERED)
        search->result = result;
}

static void wait_for(struct search *search, int rank)
{
    search->next = rank;
    end(search, SEARCH_WAITS);
}

/* NULL if it is new, and there are `limit` ranks already. */
static struct search_rank *entry_of(struct search *search, int rank, unsigned limit)
{
    for (unsigned index = 0; index < search->rank_count; index++)
        if (search->ranks[index].rank == rank)
            return &search->ranks[index];
    if (search->rank_count >= limit)
        return NULL;
    search->ranks[search->rank_count] = (struct search_rank){.rank = rank};
    return &search->ranks[search->rank_count++];
}

static void call_on(struct search *search, int rank)
{
    struct search_rank *entry = entry_of(search, rank, SEARCH_MAX_RANKS);
    if (entry)
        entry->is_due = true;
    else
        end(search, SEARCH_TOO_FAR);
}

static void call_on_group(struct search *search, const struct peer_group *group)
{
    for (int member = 0; member < group->size && search->result == SEARCH_GOES_ON; member++)
        call_on(search, peer_group_world_rank(group, member));
}

static void precedes_send(struct search *search, int rank, uint64_t position)
{
    struct search_rank *entry = entry_of(search, rank, SEARCH_MAX_RANKS);
    if (rank == search->asker && position >= search->settled_at)
        end(search, SEARCH_ORDERED);
    else if (!entry)
        end(search, SEARCH_TOO_FAR);
    else if (position > entry->before_send || !entry->was_visited) {
        entry->before_send = MAX(entry->before_send, position);
        entry->is_due |= position >= entry->before_wildcard;
    }
}

static struct search_clue *find_clue(struct search *search, enum clue_kind kind, uint64_t value)
{
    for (struct search_clue *clue = search->clues; clue < search->clues + search->clue_count;
         clue++)
        if (clue->value == value && clue->kind == kind)
            return clue;
    return NULL;
}

static void add_clue(struct search *search, struct search_clue clue)
{
    if (search->clue_count < SEARCH_MAX_CLUES)
        search->clues[search->clue_count++] = clue;
    else
        end(search, SEARCH_TOO_FAR);
}

/* The ranks and collectives that this one had heard from by then. */
static void spread_before_wildcard(struct search *search, uint64_t position)
{
    uint64_t first =
        position - MIN(position - MIN(position, history_oldest()), MAX_STEPS_BEFORE_WILDCARD);
    for (int keys = MAX_KEYS_PER_RANK; position-- > first;) {
        const struct step *step = history_step(position);
        struct search_rank *entry = step->kind == STEP_RECEIVE || step->kind == STEP_COLLECTIVE
                                        ? entry_of(search, step->peer, SEARCH_MAX_RANKS / 2)
                                        : NULL;
        if (entry && entry->rank != search->asker)
            entry->before_wildcard = MAX(entry->before_wildcard, step->peer_position);
        if (step->kind == STEP_MEETING && step->tag & (MEETING_TAKES | MEETING_BLOCKS) &&
            keys-- > 0 && search->clue_count < SEARCH_MAX_CLUES / 4 &&
            !find_clue(search, CLUE_ENTRY_BEFORE_WILDCARD, step->message))
            add_clue(search,
                     (struct search_clue){step->message, .kind = CLUE_ENTRY_BEFORE_WILDCARD});
    }
}

static void find_entries(struct search *search, struct search_rank *own)
{
    for (uint64_t position = history.recorded;
         position-- > MAX(own->before_wildcard, history_oldest());) {
        const struct step *step = history_step(position);
        if (step->kind != STEP_MEETING)
            continue;
        /* Another thread may have gone on between a blocking call's entry and its step. */
        bool blocks = step->tag & MEETING_BLOCKS;
        if ((blocks ? !peers_have_seen_threads() : step->tag & MEETING_GIVES) &&
            own->rank != search->asker &&
            find_clue(search, CLUE_ENTRY_BEFORE_WILDCARD, step->message))
            own->before_wildcard = position + blocks;
        else if (step->tag & MEETING_GIVES &&
                 find_clue(search, CLUE_ENTRY_BEFORE_SEND, step->message))
            precedes_send(search, own->rank, position);
    }
}

/* The wildcard had got its message by some point that precedes the send. */
static void follow_wildcard(struct search *search, uint64_t number)
{
    const struct wildcard *wildcard = wildcard_numbered(number);
    if (lifecycle.world_rank == search->asker && number == search->wildcard)
        end(search, SEARCH_ORDERED);
    else if (wildcard->state == WILDCARD_PAIRED)
        precedes_send(search, wildcard->sender, wildcard->sent_at);
    else if (wildcard->state == WILDCARD_MATCHED)
        wait_for(search, wildcard->sender);
    else if (wildcard->state == WILDCARD_PENDING)
        wait_for(search, lifecycle.world_rank);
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

/* The receive had matched, and so had all earlier ones that fit its message, or theirs. A step does
 * not tell its communicator, so for a named receive those of all communicators count. */
static void follow_match(struct search *search, const struct step *receive)
{
    uint64_t own = wildcard_that_took(receive), number = own ? own : wildcard_count;
    uint64_t context = own ? wildcard_numbered(own)->context : 0;
    bool has_several_tags = false;
    precedes_send(search, lifecycle.world_rank, receive->posted_at);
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
static bool find_posting(struct search *search, const struct search_clue *clue)
{
    for (uint64_t position = history.recorded; position-- > history_oldest();) {
        const struct step *step = history_step(position);
        if (step->kind == STEP_RECEIVE && step->peer == clue->sender &&
            step->message == clue->value) {
            follow_match(search, step);
            return search->result != SEARCH_WAITS;
        }
    }
    struct peer *sender = peer_of(clue->sender);
    if (clue->value > sender->messages.postings.count ||
        pairing_find_numbered(sender, clue->value)) {
        wait_for(search, clue->sender);
        return false;
    }
    /* Its step has been overwritten, or the program has yet to complete the receive. */
    precedes_send(search, lifecycle.world_rank, history.recorded);
    return true;
}

static void find_postings(struct search *search)
{
    for (unsigned index = search->clue_count; index-- > 0 && search->result == SEARCH_GOES_ON;) {
        struct search_clue *clue = &search->clues[index];
        if (clue->kind == CLUE_POSTING_BEFORE_SEND && clue->receiver == lifecycle.world_rank &&
            find_posting(search, clue))
            *clue = search->clues[--search->clue_count];
    }
}

/* A probe's `posted_at` is that of the receive which took its message. Receives that were posted
 * together cannot be told apart, so all of them count. */
static void follow_probe(struct search *search, const struct step *probe, uint64_t position)
{
    enum { MAX_POSTED_TOGETHER = 64 };
    const struct watched_sender *sender = peer_of(probe->peer)->messages.watched;
    if (!probe->posted_at && !(sender->probe.is_open && sender->probe.position == position)) {
        precedes_send(search, probe->peer, PRESENT);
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
            wait_for(search, step->peer);
        else
            precedes_send(search, step->peer, step->peer_position);
        is_found = true;
        end = MIN(end, position + MAX_POSTED_TOGETHER);
    }
    if (!is_found)
        wait_for(search, probe->peer);
}

/* Whether a later blocking call before `end` takes order from the same ranks, or from more. */
static bool is_superseded(const struct step *meeting, uint64_t position, uint64_t end)
{
    enum { MAX_LOOKED_AT = 256, BLOCKING_TAKER = MEETING_BLOCKS | MEETING_TAKES };
    for (end = MIN(end, position + MAX_LOOKED_AT);
         meeting->tag & MEETING_BLOCKS && ++position < end;) {
        const struct step *later = history_step(position);
        if (later->kind == STEP_MEETING && (later->tag & BLOCKING_TAKER) == BLOCKING_TAKER &&
            later->peer_position == meeting->peer_position &&
            (later->peer < 0 || later->peer == meeting->peer))
            return true;
    }
    return false;
}

static void follow_meeting(struct search *search, const struct step *step)
{
    if (find_clue(search, CLUE_ENTRY_BEFORE_SEND, step->message))
        return;
    add_clue(search, (struct search_clue){step->message, .kind = CLUE_ENTRY_BEFORE_SEND});
    const struct peer_group *group = peer_group_find(step->peer_position);
    if (step->peer >= 0)
        call_on(search, step->peer);
    else
        call_on_group(search, group ? group : job_peers);
}

static void follow_step(struct search *search, uint64_t position, uint64_t end)
{
    const struct step *step = history_step(position);
    if (step->kind == STEP_RECEIVE) {
        precedes_send(search, step->peer, step->peer_position);
    } else if (step->kind == STEP_UNPAIRED_RECEIVE &&
               step->function->descriptor == DESCRIPTOR_TRANSFER) {
        wait_for(search, step->peer);
    } else if (step->kind == STEP_SYNCHRONOUS_SEND) {
        add_clue(search, (struct search_clue){step->message, lifecycle.world_rank, step->peer,
                                              CLUE_POSTING_BEFORE_SEND});
        call_on(search, step->peer);
    } else if (step->kind == STEP_PROBE) {
        follow_probe(search, step, position);
    } else if (step->kind == STEP_MEETING && step->tag & MEETING_TAKES &&
               !is_superseded(step, position, end)) {
        follow_meeting(search, step);
    }
}

static void follow_steps(struct search *search, struct search_rank *own)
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

/* Those with the asker were over before its first wildcard. Of the others we know too little. */
static void follow_unlogged_meetings(struct search *search, struct search_rank *own)
{
    bool has_threads = search->asker_has_threads || peers_have_seen_threads();
    struct unlogged_meetings latest =
        meetings_unlogged(search->asker_has_threads ? -1 : search->asker);
    bool is_asker = own->rank == search->asker;
    if (latest.with && !has_threads && !is_asker)
        own->before_wildcard = MAX(own->before_wildcard, latest.with - 1);
    if (latest.without > own->before_wildcard && !search->has_unlogged_meetings && !is_asker) {
        search->has_unlogged_meetings = true;
        call_on_group(search, job_peers);
    }
    if (latest.without && search->has_unlogged_meetings)
        precedes_send(search, own->rank, latest.without - 1);
}

static void note_blind_spots(struct search_rank *own)
{
    lock_acquire(&order_lock);
    bool shares_memory = unseen_orders() & UNSEEN_SHARED_MEMORY;
    lock_release(&order_lock);
    uint64_t unseen_until =
        shares_memory || piggyback_is_enabled(PIGGYBACK_CLOCK) || peers_memory_is_short
            ? UINT64_MAX
            : history.unseen_until;
    own->has_unseen = unseen_until > history_oldest();
    own->known_from = MAX(unseen_until, history_oldest());
}

/* At the sender. */
static void find_later_collectives(struct search *search, const struct search_rank *own)
{
    for (uint64_t position = own->before_send;
         position-- > MAX(own->before_wildcard, history_oldest());) {
        const struct step *step = history_step(position);
        if (step->kind != STEP_MEETING || !(step->tag & (MEETING_TAKES | MEETING_BLOCKS)))
            continue;
        if (find_clue(search, CLUE_LATER_COLLECTIVE, step->message))
            search->follows_collective = true;
        if (step->tag & MEETING_TAKES &&
            find_clue(search, CLUE_ENTRY_AFTER_WILDCARD, step->message))
            end(search, SEARCH_ORDERED);
    }
}

static void choose_next(struct search *search)
{
    const struct search_rank *first = search->ranks, *last = first + search->rank_count;
    for (const struct search_rank *entry = first; entry < last; entry++) {
        if (entry->is_due) {
            search->next = entry->rank;
            if (++search->visit_count >= SEARCH_MAX_VISITS)
                end(search, SEARCH_TOO_FAR);
            return;
        }
    }
    for (const struct search_rank *entry = first; entry < last; entry++)
        if (entry->known_from > entry->before_wildcard)
            end(search, entry->has_unseen ? SEARCH_UNKNOWN : SEARCH_TOO_FAR);
    end(search, SEARCH_UNORDERED);
}

void search_visit(struct search *search)
{
    struct search_rank *own = entry_of(search, lifecycle.world_rank, SEARCH_MAX_RANKS);
    search->result = SEARCH_GOES_ON;
    meetings_start_logging();
    if (search->visit_count == 0)
        find_later_collectives(search, own);
    if (search->is_unordered)
        end(search, SEARCH_UNORDERED);
    if (search->result != SEARCH_GOES_ON)
        return;
    own->was_visited = true;
    if (own->rank == search->asker && !wildcard_numbered(search->wildcard))
        end(search, SEARCH_TOO_FAR);
    note_blind_spots(own);
    follow_unlogged_meetings(search, own);
    find_entries(search, own);
    find_postings(search);
    own->is_due = false;
    spread_before_wildcard(search, own->before_wildcard);
    follow_steps(search, own);
    if (search->result == SEARCH_GOES_ON)
        choose_next(search);
}

static void list_later_collectives(struct search *search, const struct wildcard *wildcard)
{
    if (wildcard->barrier)
        add_clue(search, (struct search_clue){wildcard->barrier, .kind = CLUE_LATER_COLLECTIVE});
    for (uint64_t position = MAX(wildcard->settled_at, history_oldest());
         position < history.recorded && search->clue_count < 2 * MAX_KEYS_PER_RANK; position++) {
        const struct step *step = history_step(position);
        if (step->kind == STEP_MEETING && step->tag & MEETING_BLOCKS && !wildcard->barrier)
            add_clue(search, (struct search_clue){step->message, .kind = CLUE_LATER_COLLECTIVE});
        if (step->kind == STEP_MEETING && step->tag & MEETING_GIVES && !search->is_unordered)
            add_clue(search,
                     (struct search_clue){step->message, .kind = CLUE_ENTRY_AFTER_WILDCARD});
    }
}

void search_begin(struct search *search, const struct suspect *suspect)
{
    const struct wildcard *wildcard = &suspect->wildcard;
    memset(search, 0, offsetof(struct search, ranks));
    search->wildcard = suspect->number;
    search->settled_at = suspect->is_unordered ? UINT64_MAX : wildcard->settled_at;
    search->asker = lifecycle.world_rank;
    search->is_unordered = suspect->is_unordered;
    search->asker_has_threads = peers_have_seen_threads();
    entry_of(search, search->asker, 1)->before_wildcard = wildcard->posted_at;
    list_later_collectives(search, wildcard);
    if (search->is_unordered && !wildcard->barrier)
        end(search, SEARCH_UNORDERED);
    spread_before_wildcard(search, wildcard->posted_at);
    precedes_send(search, suspect->sender, suspect->sent_at);
    search->next = suspect->sender;
}

void search_write(const struct search *search, struct byte_buffer *into)
{
    byte_buffer_append(into, search,
                       offsetof(struct search, ranks) + search->rank_count * sizeof *search->ranks);
    byte_buffer_append(into, search->clues, search->clue_count * sizeof *search->clues);
}

void search_read(struct search *search, const void *bytes)
{
    size_t size = offsetof(struct search, ranks) +
                  ((const struct search *)bytes)->rank_count * sizeof *search->ranks;
    memcpy(search, bytes, size);
    memcpy(search->clues, (const char *)bytes + size, search->clue_count * sizeof *search->clues);
}
