#include "state/races/receive_site.h"

enum { RECENT_SITES = 16 };

struct receive_site *receive_sites;

static NOINLINE struct receive_site *find_or_add(const struct stack *stack,
                                                 const struct function *function)
{
    struct receive_site *site;
    if (!PEERS_FIND_OR_ADD(receive_sites, key, hash_pair((uintptr_t)stack, (uintptr_t)function),
                           site))
        return site;
    site->stack = stack;
    site->function = function;
    site->rounds = &site->own_rounds;
    site->first_posted_at = history.recorded;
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

void receive_site_note_posting(struct receive_site *site, const struct receive_site *previous,
                               const void *buffer)
{
    if (site->failed_at) {
        *(site->failed_at == channel_activity + 1 ? &site->has_waited : &site->has_gone_on) = true;
        site->failed_at = 0;
    }
    if (UNLIKELY(site->posted_count++ == 0) && previous && previous->posted_count == 1 &&
        previous->function == site->function && !rounds_are_between(previous->rounds))
        site->rounds = previous->rounds;
    /* Blocking calls overlap only if several threads make them, and those form no rounds. */
    site->rounds->are_uneven |= !site->is_nonblocking && site->rounds->pending_count;
    rounds_note_posting(site->rounds, site->rounds == &site->own_rounds &&
                                          buffer == site->first_buffer &&
                                          buffer != site->last_buffer);
}

void receive_site_note_match(struct receive_site *site, struct peer *sender, int tag)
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
    rounds_note_tag(site->rounds, tag);
    rounds_note_outcome(site->rounds);
}

void receive_site_note_cancel(struct receive_site *site)
{
    rounds_note_outcome(site->rounds);
    site->has_gone_on = true;
}

void receive_site_note_failed_probe(struct receive_site *site)
{
    if (!site->failed_at)
        site->failed_at = channel_activity + 1;
}

void receive_site_note_test(struct receive_site *site, struct call *call)
{
    site->rounds->is_pool = true;
    if (site->tested_by)
        return;
    site->tested_by = call_stack(call);
    site->first_tested_at = history.recorded;
}

int receive_site_note_message(struct receive_site *site, const struct arrival *arrival)
{
    const struct send_record *record = &arrival->record;
    struct sender_site *send_site = arrival->site;
    if (site->taken_count++ == 0) {
        site->first_tag = record->tag;
        site->first_bytes = record->bytes;
    }
    site->has_several_tags |= record->tag != site->first_tag;
    site->has_several_lengths |= record->bytes != site->first_bytes;
    senders_add(&site->senders, arrival->sender);
    rounds_note_sender(site->rounds, arrival->sender);
    unsigned index = 0;
    while (index < site->send_site_count &&
           send_site_id(site->send_sites[index]) != send_site_id(send_site))
        index++;
    if (UNLIKELY(index == MAX_SEND_SITES)) {
        site->has_more_send_sites = true;
        return -1;
    }
    if (UNLIKELY(site->taken_counts[index]++ == 0)) {
        send_site->references++;
        site->send_sites[site->send_site_count++] = send_site;
    }
    return (int)index;
}
