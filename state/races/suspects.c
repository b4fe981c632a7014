#include "state/races/suspects.h"

#include "state/replay/step.h"

#include <sys/param.h>
#include <utlist.h>

enum { MAX_SERIES_COMPARED = 64, MAX_CLASSES = 4096 };
/* A search costs about as much as a hundred messages. The first suspect of each class always gets
 * one. The others draw on a budget, which grows with the steps that the program takes. */
enum { FREE_SEARCHES = 256, FREE_SEARCHES_TO_EXPLORE = 4096, STEPS_PER_SEARCH = 4096 };
/* So that one class does not use up the budget, only its first so many suspects are searched, and
 * then its 64th, 128th and so on. */
enum { SUSPECTS_IN_A_ROW = 32 };

struct suspect *new_suspects;

static struct suspect_class *classes;

static struct suspect_class *class_of(uint64_t key)
{
    struct suspect_class *class;
    HASH_FIND_BYHASHVALUE(hh, classes, &key, sizeof key, (unsigned)key, class);
    if (class || HASH_COUNT(classes) == MAX_CLASSES)
        return class;
    class = peers_allocate(sizeof *class);
    class->key = key;
    PEERS_HASH_INSIST(class,
                      HASH_ADD_BYHASHVALUE(hh, classes, key, sizeof key, (unsigned)key, class));
    return class;
}

static bool deserves_search(struct suspect_class *class)
{
    static uint64_t spent;
    uint64_t earned = history.recorded / STEPS_PER_SEARCH;
    if (replay_wants_races() && spent < FREE_SEARCHES_TO_EXPLORE + earned)
        return ++spent;
    if (class->is_settled)
        return false;
    uint64_t count = class->count++;
    if (count == 0)
        return true;
    bool is_due = count < SUSPECTS_IN_A_ROW || (count & (count - 1)) == 0;
    return spent < earned + (is_due ? FREE_SEARCHES : 0) && ++spent;
}

static NOINLINE void add(uint64_t number, const struct posted_receive *receive,
                         struct receive_site *meant, unsigned concerns)
{
    const struct wildcard *wildcard = wildcard_numbered(number);
    const struct arrival *arrival = receive->arrival;
    bool was_taken = number == receive->wildcard;
    struct suspect_class *class =
        class_of(hash_pair(hash_pair((uintptr_t)wildcard->site, (uintptr_t)meant),
                           send_site_id(arrival->site) + 2 * concerns + was_taken));
    if (!class || !deserves_search(class))
        return;
    struct suspect *suspect = peers_allocate(sizeof *suspect);
    *suspect = (struct suspect){
        .class = class,
        .concerns = concerns,
        .number = number,
        .wildcard = *wildcard,
        .group = receive->group,
        .send_site = arrival->site,
        .sender = arrival->sender,
        .tag = arrival->record.tag,
        .bytes = arrival->record.bytes,
        .sent_at = arrival->record.mark.position,
        .meant = meant,
        .was_taken = was_taken,
        /* What had been sent before the wildcard was posted is not its consequence. */
        .is_unordered = was_taken || arrival->stamp <= wildcard->stamp,
    };
    peer_group_retain_locked(suspect->group);
    suspect->send_site->references++;
    DL_APPEND(new_suspects, suspect);
}

void suspect_free(struct suspect *suspect)
{
    peer_group_release_locked(suspect->group);
    sender_site_release(suspect->send_site);
    free(suspect);
}

void suspect_refresh(struct suspect *suspect)
{
    const struct wildcard *wildcard = wildcard_numbered(suspect->number);
    if (wildcard)
        suspect->wildcard = *wildcard;
}

/* The wildcards up to these numbers could not have taken a message, since an earlier one of its
 * sender was in the way. */
struct blocked {
    uint64_t of_tag, of_any_tag;
};

static struct blocked take_turn(const struct posted_receive *receive)
{
    const struct arrival *arrival = receive->arrival;
    struct watched_sender *sender = watched_sender_of(peer_table[arrival->sender]);
    struct blocked blocked = {sender->wildcard_count_of_others, sender->wildcard_count_of_others};
    struct taken_envelope *own = NULL, *oldest = sender->taken;
    for (struct taken_envelope *taken = sender->taken; taken < sender->taken + RECENT_TAGS;
         taken++) {
        if (taken->wildcard_count < oldest->wildcard_count)
            oldest = taken;
        if (!taken->wildcard_count)
            break;
        if (taken->context != arrival->record.context)
            continue;
        bool is_older = taken->message < arrival->number;
        blocked.of_any_tag =
            MAX(blocked.of_any_tag, is_older ? taken->wildcard_count : taken->previous_count);
        own = taken->tag == arrival->record.tag ? taken : own;
    }
    if (own)
        blocked.of_tag = own->wildcard_count;
    else
        sender->wildcard_count_of_others = MAX(blocked.of_tag, oldest->wildcard_count);
    *(own ? own : oldest) =
        (struct taken_envelope){arrival->record.context, arrival->number, receive->wildcard_count,
                                blocked.of_tag, arrival->record.tag};
    return blocked;
}

/* Whether an earlier message of its sender on its communicator has yet to be received. */
static bool has_overtaken(const struct arrival *arrival)
{
    enum { MAX_LOOKED_AT = 64 };
    const struct arrival *other = peer_table[arrival->sender]->messages.arrivals;
    for (int left = MAX_LOOKED_AT; other && other->number < arrival->number; other = other->next)
        if (other->record.context == arrival->record.context || --left == 0)
            return true;
    return false;
}

static unsigned concerns_of(const struct wildcard *wildcard, const struct posted_receive *receive,
                            const struct wildcard *own, const struct receive_site *meant)
{
    const struct send_record *record = &receive->arrival->record;
    const struct receive_site *site = wildcard->site;
    unsigned concerns = record->bytes > wildcard->capacity ? CONCERN_TOO_LONG : 0;
    if (wildcard->is_sized_by_probe && own && own->is_sized_by_probe &&
        record->bytes != wildcard->capacity)
        concerns |= CONCERN_OTHER_LENGTH;
    if (wildcard->barrier && record->mode == SEND_SYNCHRONOUS &&
        !(own && own->barrier == wildcard->barrier))
        concerns |= CONCERN_BARRIER;
    /* A site that takes only what happens to be there may leave a message for another like it. */
    if (site->has_gone_on && own && own->source == wildcard->source && own->tag == wildcard->tag)
        return concerns;
    if (wildcard->phase != receive->phase)
        concerns |= CONCERN_LATER_PHASE;
    if (site != meant)
        concerns |= CONCERN_OTHER_SITE;
    if (own && site->rounds == meant->rounds && own->round != wildcard->round &&
        !site->rounds->are_uneven)
        concerns |= CONCERN_LATER_ROUND;
    return concerns;
}

static NOINLINE void compare_with_earlier(const struct posted_receive *receive,
                                          const struct wildcard *own, struct blocked blocked)
{
    const struct arrival *arrival = receive->arrival;
    struct receive_site *meant = own ? own->site : receive->site;
    uint64_t number = receive->earlier_wildcard;
    const struct wildcard *wildcard;
    for (int left = MAX_SERIES_COMPARED;
         left > 0 && number > blocked.of_tag && (wildcard = wildcard_numbered(number));
         left--, number = wildcard->earlier) {
        if (!wildcard_fits(wildcard, arrival->record.context, arrival->sender, receive->tag) ||
            wildcard->state == WILDCARD_PENDING ||
            (wildcard->state != WILDCARD_FAILED && wildcard->sender == arrival->sender) ||
            (wildcard->tag == MPI_ANY_TAG &&
             (number <= blocked.of_any_tag || has_overtaken(arrival))))
            continue;
        unsigned concerns = concerns_of(wildcard, receive, own, meant);
        if (concerns || replay_wants_races())
            add(number, receive, meant, concerns);
    }
}

void suspects_note_pair(const struct posted_receive *receive)
{
    const struct arrival *arrival = receive->arrival;
    struct wildcard *own = wildcard_numbered(receive->wildcard);
    struct blocked blocked = take_turn(receive);
    if (own) {
        own->state = WILDCARD_PAIRED;
        own->message = arrival->number;
        own->sent_at = arrival->record.mark.position;
        own->send_site = receive_site_note_message(own->site, arrival);
        if (UNLIKELY(own->barrier) && arrival->record.mode == SEND_SYNCHRONOUS)
            add(receive->wildcard, receive, own->site, CONCERN_BARRIER);
    }
    if (receive->earlier_wildcard > blocked.of_tag)
        compare_with_earlier(receive, own, blocked);
}
