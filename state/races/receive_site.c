#include "state/races/receive_site.h"

#include "state/transport/channel.h"

enum { RECENT_SITES = 16 };

struct receive_site *receive_sites;

static NOINLINE struct receive_site *find_or_add(const struct stack *stack,
                                                 const struct function *function)
{
    struct receive_site *site;
    const void *key[] = {stack, function};
    HASH_FIND(hh, receive_sites, key, sizeof key, site);
    if (site)
        return site;
    site = peers_allocate(sizeof *site);
    site->stack = stack;
    site->function = function;
    PEERS_HASH_INSIST(site, HASH_ADD(hh, receive_sites, stack, sizeof key, site));
    return site;
}

struct receive_site *receive_site_of(const struct stack *stack, const struct function *function)
{
    static struct receive_site *recent[RECENT_SITES];
    struct receive_site **slot = &recent[stack->hash % RECENT_SITES];
    if (UNLIKELY(!*slot || (*slot)->stack != stack || (*slot)->function != function))
        *slot = find_or_add(stack, function);
    return *slot;
}

static void begin_round(struct receive_site *site)
{
    if (site->round_count++ == 1)
        site->first_round_length = site->round_length;
    if (site->round_count > 1)
        site->has_uneven_rounds |=
            site->round_length < 2 || site->round_length != site->first_round_length;
    site->round_length = 0;
    site->has_overlap = false;
}

void receive_site_note_posting(struct receive_site *site)
{
    if (site->failed_at) {
        *(site->failed_at == channel_activity + 1 ? &site->has_waited : &site->has_gone_on) = true;
        site->failed_at = 0;
    }
    if (site->pending_count++ > 0)
        site->has_overlap = true;
    else if (site->matched_at != channel_activity || (site->has_overlap && !site->is_pool) ||
             !site->round_count)
        begin_round(site);
    site->round_length++;
}

void receive_site_note_match(struct receive_site *site, struct peer *sender)
{
    static struct {
        struct receive_site *site;
        const struct peer *sender;
        uint64_t sent_count;
    } latest;
    if (latest.site && latest.sender->messages.sent_count > latest.sent_count)
        latest.site->answered_count++;
    else if (latest.site)
        latest.site->unanswered_count++;
    latest = (__typeof__(latest)){site, sender, sender->messages.sent_count};
    site->pending_count--;
    site->matched_at = channel_activity;
}

void receive_site_note_cancel(struct receive_site *site)
{
    site->pending_count--;
    site->has_gone_on = true;
}

void receive_site_note_failed_probe(struct receive_site *site)
{
    if (!site->failed_at)
        site->failed_at = channel_activity + 1;
}

int receive_site_note_message(struct receive_site *site, const struct arrival *arrival)
{
    const struct send_record *record = &arrival->record;
    struct sender_site *kind = arrival->site;
    unsigned sender = (unsigned)arrival->sender % SITE_SENDER_BITS;
    if (site->taken_count++ == 0) {
        site->first_tag = record->tag;
        site->first_bytes = record->bytes;
    }
    site->has_several_tags |= record->tag != site->first_tag;
    site->has_several_lengths |= record->bytes != site->first_bytes;
    site->senders[sender / 64] |= UINT64_C(1) << sender % 64;
    site->sender_sum += hash_pair(0, sender);
    unsigned index = 0;
    while (index < site->kind_count && kind_id(site->kinds[index]) != kind_id(kind))
        index++;
    if (UNLIKELY(index == SITE_MAX_KINDS)) {
        site->has_more_kinds = true;
        return -1;
    }
    if (UNLIKELY(site->taken_counts[index]++ == 0)) {
        kind->references++;
        site->kinds[site->kind_count++] = kind;
    }
    return (int)index;
}

static bool has_rounds_of(const struct receive_site *site, unsigned length, bool is_final)
{
    return !site->has_uneven_rounds && !receive_site_is_casual(site) &&
           (site->round_count < 2 || site->first_round_length == length) &&
           (site->round_length == length || (!is_final && site->round_count > 1));
}

bool receive_sites_share_senders(const struct receive_site *a, const struct receive_site *b)
{
    uint64_t common = 0;
    for (size_t word = 0; word < LENGTH_OF(a->senders); word++)
        common |= a->senders[word] & b->senders[word];
    return common;
}

/* Two rounds are few enough for chance, so at the end the senders must also have had equal shares.
 */
bool receive_sites_take_rounds(const struct receive_site *a, const struct receive_site *b,
                               bool is_final)
{
    unsigned senders = 0;
    uint64_t sum_of_round = 0;
    for (unsigned sender = 0; sender < SITE_SENDER_BITS; sender++) {
        if ((a->senders[sender / 64] | b->senders[sender / 64]) >> sender % 64 & 1) {
            senders++;
            sum_of_round += hash_pair(0, sender);
        }
    }
    uint64_t rounds = a->round_count + b->round_count;
    return senders > 1 && (a != b || a->round_count > (a->is_polled ? 2 : 1)) &&
           has_rounds_of(a, senders, is_final) && has_rounds_of(b, senders, is_final) &&
           (is_final ? a->sender_sum + b->sender_sum == rounds * sum_of_round : a->round_count > 2);
}
