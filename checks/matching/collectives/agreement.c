#include "checks/matching/collectives/agreement.h"

#include "checks/matching/collectives/dispute.h"
#include "report/rule.h"
#include "state/transport/channel.h"
#include "state/transport/piggyback.h"

#include <stdio.h>
#include <utlist.h>

enum { MAX_SPARE = 16, KNOWN_DIGESTS = 61 };

enum digest_flag {
    DIGEST_UNJUDGED = 1 << 0,
    DIGEST_FAULTED = 1 << 1, /* a member's arguments have a finding of their own */
    DIGEST_NO_FLOWS = 1 << 2,
    DIGEST_UNTYPED = 1 << 3,
    DIGEST_HAS_ROOT = 1 << 4,
    DIGEST_ROOT_IS_PRESENT = 1 << 5,
    DIGEST_BALANCES_TERMS = 1 << 6, /* and not data */
    DIGEST_UNATTENDED = 1 << 7,
};

/* The piggybacks' piggyback data follows it. */
struct digest {
    uint64_t terms[TERM_COUNT];
    struct balance balance;
    uint64_t flags;
};

/* All that the digest of a collective depends on, if it has one count for all members. */
struct uniform_call {
    const struct function *function;
    const char *operation;
    uint64_t group, send_type, receive_type;
    int64_t send_count, receive_count;
    int32_t root, in_place;
};

struct known_digest {
    struct uniform_call call;
    struct digest digest;
};

struct agreement_wait {
    struct wait wait;
    const struct agreement *agreement; /* NULL for all */
};

static struct agreement *under_way, *spare;
static unsigned spare_count;

static void merge_digests(struct byte_buffer *into, const void *bytes, size_t size)
{
    struct digest *sum = (struct digest *)into->bytes;
    const struct digest *other = bytes;
    for (int term = 0; term < TERM_COUNT; term++)
        sum->terms[term] = term_merge(sum->terms[term], other->terms[term]);
    sum->balance.of_bytes += other->balance.of_bytes;
    sum->balance.of_types += other->balance.of_types;
    sum->flags |= other->flags;
    if (UNLIKELY(size > sizeof *other))
        piggybacks_merge(into, sizeof *sum, other + 1, size - sizeof *other);
}

static int find_dispute(const struct digest *digest)
{
    uint64_t flags = digest->flags;
    if (flags & (DIGEST_UNJUDGED | DIGEST_UNATTENDED))
        return DISPUTE_NONE;
    for (int term = 0; term < TERM_COUNT; term++)
        if (digest->terms[term] == TERM_DISPUTED)
            return term;
    if (flags & DIGEST_FAULTED)
        return DISPUTE_NONE;
    if ((flags & DIGEST_HAS_ROOT) && !(flags & DIGEST_ROOT_IS_PRESENT))
        return TERM_ROOT;
    if (flags & DIGEST_NO_FLOWS)
        return DISPUTE_NONE;
    if (digest->balance.of_bytes)
        return flags & DIGEST_BALANCES_TERMS ? (int)TERM_ARGUMENTS : DISPUTE_BYTES;
    return digest->balance.of_types && !(flags & DIGEST_UNTYPED) ? DISPUTE_TYPES : DISPUTE_NONE;
}

static void release(struct agreement *agreement)
{
    if (agreement->is_owned || !agreement->is_finished)
        return;
    if (!agreement->unread_call)
        flows_clear(&agreement->flows);
    peer_group_release(agreement->exchange.group);
    if (spare_count < MAX_SPARE) {
        LL_PREPEND(spare, agreement);
        spare_count++;
        return;
    }
    byte_buffer_free(&agreement->flows.list);
    byte_buffer_free(&agreement->exchange.value);
    byte_buffer_free(&agreement->piggyback_data);
    free(agreement);
}

void agreement_finish(struct agreement *agreement)
{
    if (!(agreement->options & (AGREEMENT_BLOCKS | AGREEMENT_OPTIONAL)))
        DL_DELETE(under_way, agreement);
    agreement->is_finished = true;
    release(agreement);
}

void agreement_disown(struct agreement *agreement)
{
    agreement->is_owned = false;
    release(agreement);
}

void agreement_continue(struct agreement *agreement, exchange_merge *merge,
                        void (*on_done)(struct exchange *exchange))
{
    struct exchange *exchange = &agreement->exchange;
    exchange->key = hash_pair(exchange->key, 0);
    exchange->merge = merge;
    exchange->on_done = on_done;
    exchange->blocked_call = NULL;
    exchange_start(exchange);
}

static struct digest read_digest(struct agreement *agreement, const struct call *call)
{
    struct peer_group *group = agreement->exchange.group;
    if (agreement->options & AGREEMENT_UNATTENDED)
        return (struct digest){.flags = DIGEST_UNATTENDED};
    struct digest digest = {.flags = DIGEST_UNJUDGED};
    if ((agreement->options & AGREEMENT_UNJUDGED) || !rule_enabled(RULE_COLLECTIVE_MISMATCH))
        return digest;

    const struct terms *terms = &agreement->terms;
    const struct flows *flows = &agreement->flows;
    bool is_faulted = call->is_misdescribed || call->is_unsound;
    terms_read(&agreement->terms, call, group);
    if (!is_faulted && call->function->descriptor == DESCRIPTOR_COLLECTIVE)
        flows_read(&agreement->flows, (const struct collective *)call, group);
    memcpy(digest.terms, terms->values, sizeof digest.terms);
    digest.balance = flows_balance(flows, group, agreement->senders, agreement->receivers);
    digest.flags = (is_faulted ? DIGEST_FAULTED : 0) | (flows->is_unknown ? DIGEST_NO_FLOWS : 0) |
                   (flows->has_untyped ? DIGEST_UNTYPED : 0) |
                   (terms->has_root ? DIGEST_HAS_ROOT : 0) |
                   (terms->is_root ? DIGEST_ROOT_IS_PRESENT : 0);
    if (terms->balance) {
        digest.balance.of_bytes = terms->balance;
        digest.flags |= DIGEST_BALANCES_TERMS;
    }
    return digest;
}

static bool is_uniform(const struct call *call)
{
    const struct collective *collective = (const struct collective *)call;
    return call->function->descriptor == DESCRIPTOR_COLLECTIVE && !call->is_misdescribed &&
           !call->is_unsound && !collective->send.counts.width && !collective->receive.counts.width;
}

/* A call that blocks is still there to be read, should a dispute need more than its digest. */
static const struct digest *recall_digest(struct agreement *agreement, const struct call *call)
{
    static struct known_digest known_digests[KNOWN_DIGESTS];
    const struct collective *collective = (const struct collective *)call;
    const struct buffer *send = &collective->send, *receive = &collective->receive;
    struct uniform_call uniform = {
        .function = call->function,
        .operation = collective->operation ? collective->operation->name : NULL,
        .group = agreement->exchange.group->id,
        .send_type = send->type ? send->type->serial + 1 : 0,
        .receive_type = receive->type ? receive->type->serial + 1 : 0,
        .send_count = send->count,
        .receive_count = receive->count,
        .root = collective->root,
        .in_place = collective->passed_in_place_send + 2 * collective->passed_in_place_receive};
    struct known_digest *known = &known_digests[(uint32_t)agreement->stack->hash % KNOWN_DIGESTS];
    if (LIKELY(memcmp(&known->call, &uniform, sizeof uniform) == 0))
        agreement->unread_call = call;
    else
        *known = (struct known_digest){uniform, read_digest(agreement, call)};
    return &known->digest;
}

static void on_compared(struct exchange *exchange)
{
    struct agreement *agreement = CONTAINER_OF(exchange, struct agreement, exchange);
    const struct digest *digest = (const struct digest *)exchange->value.bytes;
    agreement->has_all_piggyback_data = !(digest->flags & DIGEST_UNATTENDED);
    if (LIKELY(agreement->has_all_piggyback_data))
        byte_buffer_append(&agreement->piggyback_data, digest + 1,
                           exchange->value.size - sizeof *digest);
    agreement->dispute = find_dispute(digest);
    if (LIKELY(agreement->dispute == DISPUTE_NONE)) {
        agreement_finish(agreement);
        return;
    }
    if (agreement->unread_call)
        read_digest(agreement, agreement->unread_call);
    agreement->unread_call = NULL;
    dispute_begin(agreement);
}

static struct agreement *take_spare(void)
{
    struct agreement *agreement = spare;
    if (!agreement)
        return peers_allocate(sizeof *agreement);
    spare = agreement->next;
    spare_count--;
    agreement->exchange.value.size = agreement->piggyback_data.size = 0;
    return agreement;
}

struct agreement *agreement_start(struct call *call, struct peer_group *group, uint64_t key,
                                  unsigned options)
{
    struct agreement *agreement = take_spare();
    struct exchange *exchange = &agreement->exchange;
    peer_group_retain(group);
    agreement->options = options;
    agreement->is_owned = true;
    agreement->is_finished = agreement->has_all_piggyback_data = false;
    agreement->dispute = DISPUTE_NONE;
    agreement->function = call->function;
    agreement->stack = call_stack(call);
    agreement->senders = agreement->receivers = (struct member_range){0, group->size};
    exchange->group = group;
    exchange->key = key;
    exchange->merge = merge_digests;
    exchange->on_done = on_compared;
    exchange->blocked_call = options & AGREEMENT_BLOCKS ? call : NULL;

    agreement->unread_call = NULL;
    *(struct digest *)byte_buffer_extend(&exchange->value, sizeof(struct digest)) =
        (options & AGREEMENT_BLOCKS) && is_uniform(call) ? *recall_digest(agreement, call)
                                                         : read_digest(agreement, call);
    if (piggybacks_enabled && (options & AGREEMENT_HAS_PIGGYBACKS))
        piggybacks_load(call, &exchange->value);
    if (!(options & (AGREEMENT_BLOCKS | AGREEMENT_OPTIONAL)))
        DL_APPEND(under_way, agreement);
    if (UNLIKELY(options & AGREEMENT_UNATTENDED))
        exchange_start_unattended(exchange);
    else
        exchange_start(exchange);
    return agreement;
}

void agreement_list_wait_edges(const struct agreement *agreement, struct wait_edges *wait_edges)
{
    char text[WAIT_EDGE_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "to call %s on %s", agreement->function->name,
                   agreement->exchange.group->name);
    if (agreement->dispute == DISPUTE_NONE)
        exchange_list_wait_edges(&agreement->exchange, wait_edges, text);
}

static bool is_finished(const struct agreement_wait *wait)
{
    return wait->agreement ? wait->agreement->is_finished : !under_way;
}

static bool agreement_wait_is_over(struct wait *base)
{
    const struct agreement_wait *wait = (struct agreement_wait *)base;
    return is_finished(wait) || (channel_poll_once() && is_finished(wait));
}

static void agreement_wait_list_wait_edges(struct wait *base, struct wait_edges *wait_edges)
{
    const struct agreement *agreement = ((struct agreement_wait *)base)->agreement;
    if (agreement)
        agreement_list_wait_edges(agreement, wait_edges);
    else
        DL_FOREACH (under_way, agreement)
            agreement_list_wait_edges(agreement, wait_edges);
}

void agreement_await(struct call *call, struct agreement *agreement, double time_limit)
{
    struct agreement_wait wait = {
        {.call = call,
         .is_over = agreement_wait_is_over,
         .list_wait_edges = time_limit ? NULL : agreement_wait_list_wait_edges,
         .time_limit = time_limit},
        agreement};
    wait_run(&wait.wait);
}

void agreement_await_all(struct call *call)
{
    agreement_await(call, NULL, 0);
}
