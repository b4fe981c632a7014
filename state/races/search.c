#include "state/races/search.h"

#include "state/lifecycle.h"
#include "state/order/actor.h"
#include "state/races/collective_log.h"
#include "state/races/search_parts.h"
#include "state/rma/order/unseen.h"
#include "state/transport/piggyback.h"

#include <sys/param.h>

/* To know what preceded the wildcard only saves work, so the effort for it is limited. */
enum { MAX_STEPS_BEFORE_WILDCARD = 512, MAX_KEYS_PER_RANK = 4 };

/* Adds the ranks and collectives that this rank had heard from before `position`. */
static void spread_before_wildcard(struct search *search, uint64_t position)
{
    uint64_t first =
        position - MIN(position - MIN(position, history_oldest()), MAX_STEPS_BEFORE_WILDCARD);
    for (int keys = MAX_KEYS_PER_RANK; position-- > first;) {
        const struct step *step = history_step(position);
        struct search_rank *entry = step->kind == STEP_RECEIVE || step->kind == STEP_COLLECTIVE
                                        ? search_entry_of(search, step->peer, SEARCH_MAX_RANKS / 2)
                                        : NULL;
        if (entry && entry->rank != search->asker)
            entry->before_wildcard = MAX(entry->before_wildcard, step->peer_position);
        if (step->kind == STEP_LOGGED_COLLECTIVE &&
            step->tag & (MEMBER_TAKES_ORDER | MEMBER_BLOCKS) && keys-- > 0 &&
            search->lookup_count < SEARCH_MAX_LOOKUPS / 4 &&
            !search_find_lookup(search, LOOKUP_ENTRY_BEFORE_WILDCARD, step->message))
            search_add_lookup(search, (struct search_lookup){step->message,
                                                             .kind = LOOKUP_ENTRY_BEFORE_WILDCARD});
    }
}

static void find_entries(struct search *search, struct search_rank *own)
{
    for (uint64_t position = history.recorded;
         position-- > MAX(own->before_wildcard, history_oldest());) {
        const struct step *step = history_step(position);
        if (step->kind != STEP_LOGGED_COLLECTIVE)
            continue;
        /* Another thread may have gone on between a blocking call's entry and its step. */
        bool blocks = step->tag & MEMBER_BLOCKS;
        if ((blocks ? !peers_have_seen_threads() : step->tag & MEMBER_GIVES_ORDER) &&
            own->rank != search->asker &&
            search_find_lookup(search, LOOKUP_ENTRY_BEFORE_WILDCARD, step->message))
            own->before_wildcard = position + blocks;
        else if (step->tag & MEMBER_GIVES_ORDER &&
                 search_find_lookup(search, LOOKUP_ENTRY_BEFORE_SEND, step->message))
            search_precedes_send(search, own->rank, position);
    }
}

/* Collectives that were not logged. Those that the asker took part in ended before its first
 * wildcard. Any other may precede the send, and we do not know its members' positions. */
static void follow_unlogged_collectives(struct search *search, struct search_rank *own)
{
    bool has_threads = search->asker_has_threads || peers_have_seen_threads();
    struct unlogged_collectives latest =
        collective_log_unlogged(search->asker_has_threads ? -1 : search->asker);
    bool is_asker = own->rank == search->asker;
    if (latest.with && !has_threads && !is_asker)
        own->before_wildcard = MAX(own->before_wildcard, latest.with - 1);
    if (latest.without > own->before_wildcard && !search->has_unlogged_collectives && !is_asker) {
        search->has_unlogged_collectives = true;
        search_plan_visits(search, job_peers);
    }
    if (latest.without && search->has_unlogged_collectives)
        search_precedes_send(search, own->rank, latest.without - 1);
}

static void note_unseen_order(struct search_rank *own)
{
    lock_acquire(&order_lock);
    bool shares_memory = unseen_orders() & UNSEEN_SHARED_MEMORY;
    lock_release(&order_lock);
    uint64_t unseen_until =
        shares_memory || piggyback_is_enabled(PIGGYBACK_CLOCK) || peers_memory_is_short
            ? UINT64_MAX
            : history.unseen_until;
    own->has_unseen = unseen_until > history_oldest();
    own->known_from = MAX(MAX(unseen_until, collective_log.unlogged_until), history_oldest());
}

/* At the sender. */
static void find_later_collectives(struct search *search, const struct search_rank *own)
{
    for (uint64_t position = own->before_send;
         position-- > MAX(own->before_wildcard, history_oldest());) {
        const struct step *step = history_step(position);
        if (step->kind != STEP_LOGGED_COLLECTIVE ||
            !(step->tag & (MEMBER_TAKES_ORDER | MEMBER_BLOCKS)))
            continue;
        if (search_find_lookup(search, LOOKUP_LATER_COLLECTIVE, step->message))
            search->follows_collective = true;
        if (step->tag & MEMBER_TAKES_ORDER &&
            search_find_lookup(search, LOOKUP_ENTRY_AFTER_WILDCARD, step->message))
            search_end(search, SEARCH_ORDERED);
    }
}

static void choose_next(struct search *search)
{
    const struct search_rank *first = search->ranks, *last = first + search->rank_count;
    for (const struct search_rank *entry = first; entry < last; entry++) {
        if (entry->is_due) {
            search->next = entry->rank;
            if (++search->visit_count >= SEARCH_MAX_VISITS)
                search_end(search, SEARCH_TOO_FAR);
            return;
        }
    }
    for (const struct search_rank *entry = first; entry < last; entry++)
        if (entry->known_from > entry->before_wildcard)
            search_end(search, entry->has_unseen ? SEARCH_UNKNOWN : SEARCH_TOO_FAR);
    search_end(search, SEARCH_UNORDERED);
}

void search_visit(struct search *search)
{
    struct search_rank *own = search_entry_of(search, lifecycle.world_rank, SEARCH_MAX_RANKS);
    search->result = SEARCH_GOES_ON;
    collective_log_start();
    if (search->visit_count == 0)
        find_later_collectives(search, own);
    if (search->is_unordered)
        search_end(search, SEARCH_UNORDERED);
    if (search->result != SEARCH_GOES_ON)
        return;
    own->was_visited = true;
    if (own->rank == search->asker && !wildcard_numbered(search->wildcard))
        search_end(search, SEARCH_TOO_FAR);
    note_unseen_order(own);
    follow_unlogged_collectives(search, own);
    find_entries(search, own);
    search_find_postings(search);
    own->is_due = false;
    spread_before_wildcard(search, own->before_wildcard);
    search_follow_steps(search, own);
    if (search->result == SEARCH_GOES_ON)
        choose_next(search);
}

static void list_later_collectives(struct search *search, const struct wildcard *wildcard)
{
    if (wildcard->barrier)
        search_add_lookup(
            search, (struct search_lookup){wildcard->barrier, .kind = LOOKUP_LATER_COLLECTIVE});
    for (uint64_t position = MAX(wildcard->settled_at, history_oldest());
         position < history.recorded && search->lookup_count < 2 * MAX_KEYS_PER_RANK; position++) {
        const struct step *step = history_step(position);
        if (step->kind == STEP_LOGGED_COLLECTIVE && step->tag & MEMBER_BLOCKS && !wildcard->barrier)
            search_add_lookup(
                search, (struct search_lookup){step->message, .kind = LOOKUP_LATER_COLLECTIVE});
        if (step->kind == STEP_LOGGED_COLLECTIVE && step->tag & MEMBER_GIVES_ORDER &&
            !search->is_unordered)
            search_add_lookup(
                search, (struct search_lookup){step->message, .kind = LOOKUP_ENTRY_AFTER_WILDCARD});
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
    search_entry_of(search, search->asker, 1)->before_wildcard = wildcard->posted_at;
    list_later_collectives(search, wildcard);
    if (search->is_unordered && !wildcard->barrier)
        search_end(search, SEARCH_UNORDERED);
    spread_before_wildcard(search, wildcard->posted_at);
    search_precedes_send(search, suspect->sender, suspect->sent_at);
    search->next = suspect->sender;
}
