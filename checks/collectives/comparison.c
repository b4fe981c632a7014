#include "checks/collectives/comparison.h"

#include "checks/wait.h"
#include "report/rule.h"
#include "state/races/meetings.h"
#include "state/transport/channel.h"
#include "state/transport/piggyback.h"

#include <utlist.h>

enum { MAX_SPARE = 16, KNOWN_DIGEST_BITS = 7, KNOWN_SITE_BITS = 8 };

enum digest_flag {
    DIGEST_UNJUDGED = 1 << 0,
    DIGEST_FAULTED = 1 << 1, /* a member's arguments have a finding of their own */
    DIGEST_NO_BLOCKS = 1 << 2,
    DIGEST_UNTYPED = 1 << 3,
    DIGEST_HAS_ROOT = 1 << 4,
    DIGEST_ROOT_IS_PRESENT = 1 << 5,
    DIGEST_BALANCES_ARGUMENTS = 1 << 6, /* and not data */
    DIGEST_INCOMPLETE = 1 << 7,         /* a member could not wait */
    DIGEST_SENT_AHEAD = 1 << 8,         /* so it may lack DIGEST_FAULTED */
    DIGEST_HAS_EDGES = 1 << 9,
    DIGEST_LOGGED = 1 << 10, /* a member has had a wildcard; see state/races/meetings.h */
};

/* The piggybacks' data follows it. It is kept small, since each cache line adds to the latency. */
struct digest {
    uint32_t root, operation, arguments; /* the hashes of struct shared_arguments */
    uint16_t call;                       /* likewise */
    uint16_t flags;
    struct balance balance;
    struct sites sites;
};

/* All that the digest of a collective depends on, if it has one count for all members. */
struct uniform_call {
    const void *return_address;
    const struct function *function;
    const char *operation;
    uint64_t group, send_type, receive_type;
    int64_t send_count, receive_count;
    int64_t root_and_in_place;
};

struct known_digest {
    struct uniform_call call;
    struct digest digest;
    const struct stack *stack; /* that digest.sites is for */
};

static struct comparison *under_way;
static struct pool pool;
static struct known_digest known_digests[1 << KNOWN_DIGEST_BITS];
/* Between comparison_send_ahead and comparison_start; else its flags are 0. */
static struct digest sent_ahead;

static uint32_t merge_hashes(uint32_t ours, uint32_t theirs)
{
    return ours == theirs || ours == NO_HASH || theirs == NO_HASH ? ours | theirs
                                                                  : DIFFERING_HASHES;
}

static NOINLINE void merge_arguments(struct digest *sum, const struct digest *other)
{
    sum->call = (uint16_t)merge_hashes(sum->call, other->call);
    sum->root = merge_hashes(sum->root, other->root);
    sum->operation = merge_hashes(sum->operation, other->operation);
    sum->arguments = merge_hashes(sum->arguments, other->arguments);
}

static void merge_digests(struct byte_buffer *into, const void *bytes, size_t size)
{
    struct digest *sum = (struct digest *)into->bytes;
    const struct digest *other = bytes;
    if (UNLIKELY(sum->call != other->call || sum->root != other->root ||
                 sum->operation != other->operation || sum->arguments != other->arguments))
        merge_arguments(sum, other);
    sum->balance.of_bytes += other->balance.of_bytes;
    sum->balance.of_types += other->balance.of_types;
    sum->flags |= other->flags;
    sites_merge(&sum->sites, other->sites);
    if (UNLIKELY(size > sizeof *other))
        piggybacks_merge(into, sizeof *sum, other + 1, size - sizeof *other);
}

static enum mismatch find_mismatch(const struct digest *digest)
{
    uint64_t flags = digest->flags;
    if (flags & (DIGEST_UNJUDGED | DIGEST_INCOMPLETE))
        return MISMATCH_NONE;
    if (digest->call == (uint16_t)DIFFERING_HASHES)
        return MISMATCH_CALL;
    if (digest->root == DIFFERING_HASHES)
        return MISMATCH_ROOT;
    if (digest->operation == DIFFERING_HASHES)
        return MISMATCH_OPERATION;
    /* Where graphs differ, an edge says more than the arrays do. */
    if (digest->arguments == DIFFERING_HASHES &&
        ((flags & (DIGEST_FAULTED | DIGEST_HAS_EDGES)) != DIGEST_HAS_EDGES ||
         !digest->balance.of_bytes))
        return MISMATCH_ARGUMENTS;
    if (flags & DIGEST_FAULTED)
        return MISMATCH_NONE;
    if ((flags & DIGEST_HAS_ROOT) && !(flags & DIGEST_ROOT_IS_PRESENT))
        return MISMATCH_ROOT;
    if (flags & DIGEST_NO_BLOCKS)
        return MISMATCH_NONE;
    if (digest->balance.of_bytes)
        return flags & DIGEST_BALANCES_ARGUMENTS ? MISMATCH_ARGUMENTS : MISMATCH_BYTES;
    return digest->balance.of_types && !(flags & DIGEST_UNTYPED) ? MISMATCH_TYPES : MISMATCH_NONE;
}

/* The first few records in the pool keep their arrays, so that most calls allocate nothing. */
static void release(struct comparison *comparison)
{
    if (comparison->is_owned || comparison->stage != STAGE_FINISHED)
        return;
    if (!comparison->unread_call)
        blocks_clear(&comparison->blocks);
    peer_group_release_locked(comparison->exchange.group);
    if (pool.spare_count >= MAX_SPARE) {
        VECTOR_FREE(&comparison->blocks.list);
        byte_buffer_free(&comparison->exchange.value);
        byte_buffer_free(&comparison->piggyback_data);
    }
    pool_give(&pool, comparison);
}

void comparison_disown(struct comparison *comparison)
{
    comparison->is_owned = false;
    release(comparison);
}

static NOINLINE struct sites recall_sites(const struct stack *stack)
{
    static struct known_site {
        const struct stack *stack;
        struct sites sites;
    } known_sites[1 << KNOWN_SITE_BITS];
    struct known_site *known = &known_sites[hash_slot(stack->hash, KNOWN_SITE_BITS)];
    if (known->stack != stack)
        *known = (struct known_site){stack, sites_of(stack)};
    return known->sites;
}

static NOINLINE struct digest read_digest(struct comparison *comparison, const struct call *call)
{
    struct peer_group *group = comparison->exchange.group;
    if (comparison->options & COMPARISON_CANNOT_WAIT)
        return (struct digest){.flags = DIGEST_INCOMPLETE};
    uint16_t logged = meetings.are_logged ? DIGEST_LOGGED : 0;
    struct digest digest = {.flags = DIGEST_UNJUDGED | logged};
    if ((comparison->options & COMPARISON_UNJUDGED) || !rule_enabled(RULE_COLLECTIVE_MISMATCH))
        return digest;

    const struct shared_arguments *shared = &comparison->shared;
    const struct blocks *blocks = &comparison->blocks;
    bool has_error = call->is_misdescribed || call->is_unsound;
    shared_arguments_read(&comparison->shared, call, group);
    if (!has_error && call->function->descriptor == DESCRIPTOR_COLLECTIVE)
        blocks_read(&comparison->blocks, (const struct collective *)call, group);
    else if (!has_error && call->function->descriptor == DESCRIPTOR_GENERAL)
        blocks_read_edges(&comparison->blocks, (const struct general *)call, group);
    digest.sites = recall_sites(comparison->stack);
    digest.call = (uint16_t)shared->hashes[MISMATCH_CALL];
    digest.root = shared->hashes[MISMATCH_ROOT];
    digest.operation = shared->hashes[MISMATCH_OPERATION];
    digest.arguments = shared->hashes[MISMATCH_ARGUMENTS];
    digest.balance = blocks_balance(blocks, group, comparison->senders, comparison->receivers);
    digest.flags =
        logged | (has_error ? DIGEST_FAULTED : 0) | (blocks->is_unknown ? DIGEST_NO_BLOCKS : 0) |
        (blocks->has_untyped ? DIGEST_UNTYPED : 0) | (blocks->are_edges ? DIGEST_HAS_EDGES : 0) |
        (shared->has_root ? DIGEST_HAS_ROOT : 0) | (shared->is_root ? DIGEST_ROOT_IS_PRESENT : 0);
    if (shared->balance) {
        digest.balance.of_bytes = shared->balance;
        digest.flags |= DIGEST_BALANCES_ARGUMENTS;
    }
    return digest;
}

static bool is_uniform(const struct call *call)
{
    const struct collective *collective = (const struct collective *)call;
    if (call->is_misdescribed || call->is_unsound)
        return false;
    return call->function->descriptor == DESCRIPTOR_COLLECTIVE
               ? !collective->send.counts.width && !collective->receive.counts.width
               : call_is(call, FN_Win_fence);
}

static ALWAYS_INLINE struct uniform_call uniform_call_of(const struct call *call,
                                                         const struct peer_group *group)
{
    struct uniform_call uniform = {call->return_address, call->function, .group = group->id};
    if (call->function->descriptor != DESCRIPTOR_COLLECTIVE)
        return uniform;
    const struct collective *collective = (const struct collective *)call;
    const struct buffer *send = &collective->send, *receive = &collective->receive;
    uniform.operation = collective->operation ? collective->operation->name : NULL;
    uniform.send_type = send->type ? send->type->serial + 1 : 0;
    uniform.receive_type = receive->type ? receive->type->serial + 1 : 0;
    uniform.send_count = send->count;
    uniform.receive_count = receive->count;
    uniform.root_and_in_place = (int64_t)collective->root * 4 + collective->passed_in_place_send +
                                2 * collective->passed_in_place_receive;
    return uniform;
}

/* In a layered program, one call site serves many operations, counts and communicators. */
static inline struct known_digest *slot_of(const struct uniform_call *uniform)
{
    uint64_t key = (uintptr_t)uniform->return_address + (uintptr_t)uniform->operation +
                   uniform->group + ((uint64_t)uniform->send_count << 16) +
                   (uniform->send_type << 32) + ((uint64_t)uniform->root_and_in_place << 46);
    return &known_digests[hash_slot(key, KNOWN_DIGEST_BITS)];
}

static inline bool are_alike(const struct uniform_call *a, const struct uniform_call *b)
{
    return a->return_address == b->return_address && a->function == b->function &&
           a->operation == b->operation && a->group == b->group && a->send_type == b->send_type &&
           a->receive_type == b->receive_type && a->send_count == b->send_count &&
           a->receive_count == b->receive_count && a->root_and_in_place == b->root_and_in_place;
}

/* A wrapper's one call has many stacks. */
static inline const struct digest *digest_for(struct known_digest *known, const struct stack *stack)
{
    if (UNLIKELY(known->stack != stack)) {
        known->stack = stack;
        known->digest.sites = recall_sites(stack);
    }
    return &known->digest;
}

/* Only for a blocking call, which can still be read if a mismatch needs more than its digest. */
static const struct digest *recall_digest(struct comparison *comparison, const struct call *call)
{
    struct uniform_call uniform = uniform_call_of(call, comparison->exchange.group);
    struct known_digest *known = slot_of(&uniform);
    if (LIKELY(are_alike(&known->call, &uniform)))
        comparison->unread_call = call;
    else
        *known = (struct known_digest){uniform, read_digest(comparison, call), comparison->stack};
    return digest_for(known, comparison->stack);
}

void comparison_forget_digests(void)
{
    memset(known_digests, 0, sizeof known_digests);
}

void comparison_send_ahead(struct call *call, const struct peer_group *group, uint64_t key)
{
    struct uniform_call uniform = uniform_call_of(call, group);
    struct known_digest *known = slot_of(&uniform);
    if (UNLIKELY(!are_alike(&known->call, &uniform)))
        return;
    sent_ahead = *digest_for(known, call_stack(call));
    sent_ahead.flags |= DIGEST_SENT_AHEAD;
    if (!exchange_send_ahead(group, key, &sent_ahead, sizeof sent_ahead))
        sent_ahead.flags = 0;
}

/* Sets up the exchange for the next stage; false if there is none. */
static COLD bool follow_mismatch(struct comparison *comparison)
{
    struct exchange *exchange = &comparison->exchange;
    const struct call *call = comparison->unread_call;
    comparison->unread_call = NULL;
    /* A member's own finding may explain the mismatch. All are then blocked in the same call. */
    if (comparison->stage == STAGE_DIGEST && comparison->mismatch != MISMATCH_CALL &&
        ((const struct digest *)exchange->value.bytes)->flags & DIGEST_SENT_AHEAD) {
        blocks_clear(&comparison->blocks);
        exchange->value.size = sizeof(struct digest);
        *(struct digest *)exchange->value.bytes = read_digest(comparison, exchange->blocked_call);
        comparison->stage = STAGE_REREAD;
        return true;
    }
    if (call)
        read_digest(comparison, call);
    return mismatch_advance(comparison);
}

static NOINLINE void note_split_call(const struct comparison *comparison,
                                     const struct digest *digest)
{
    const struct exchange *exchange = &comparison->exchange;
    if (comparison->stage != STAGE_DIGEST || comparison->mismatch != MISMATCH_NONE ||
        digest->flags & (DIGEST_UNJUDGED | DIGEST_INCOMPLETE | DIGEST_FAULTED))
        return;
    struct split_call call = {exchange->group->id,
                              comparison->number,
                              exchange->blocked_call ? crossed_read_data(exchange->blocked_call)
                                                     : comparison->data,
                              sites_company(digest->sites, recall_sites(comparison->stack)),
                              comparison->function,
                              comparison->stack};
    crossed_note(exchange->group, call, digest->sites);
}

static NOINLINE void note_meeting(struct comparison *comparison, unsigned flags)
{
    struct exchange *exchange = &comparison->exchange;
    comparison->has_all_piggyback_data = !(flags & DIGEST_INCOMPLETE);
    if (flags & DIGEST_INCOMPLETE) {
        meetings_note_unlogged();
        return;
    }
    meetings_start_logging();
    if (exchange->blocked_call)
        meetings_note_blocking(exchange->blocked_call, exchange->group, exchange->key);
}

static void on_exchange_done(struct exchange *exchange)
{
    struct comparison *comparison = CONTAINER_OF(exchange, struct comparison, exchange);
    const struct digest *digest = (const struct digest *)exchange->value.bytes;
    if (LIKELY(comparison->stage == STAGE_DIGEST)) {
        comparison->has_all_piggyback_data = true;
        if (UNLIKELY(digest->flags & (DIGEST_INCOMPLETE | DIGEST_LOGGED)))
            note_meeting(comparison, digest->flags);
        if (exchange->value.size > sizeof *digest && comparison->has_all_piggyback_data)
            byte_buffer_append(&comparison->piggyback_data, digest + 1,
                               exchange->value.size - sizeof *digest);
        if (exchange->blocked_call && history_counts_collective(exchange->blocked_call))
            exchange->group->met_at = history.recorded + 1;
    }
    if (LIKELY(comparison->stage <= STAGE_REREAD)) {
        comparison->mismatch = find_mismatch(digest);
        if (UNLIKELY(sites_differ(digest->sites)))
            note_split_call(comparison, digest);
    }
    if (UNLIKELY(comparison->mismatch != MISMATCH_NONE) && follow_mismatch(comparison)) {
        exchange->key = hash_pair(exchange->key, 0);
        exchange->blocked_call = NULL;
        exchange->commuting_size = 0;
        exchange_start(exchange);
        return;
    }
    if (!(comparison->options & (COMPARISON_BLOCKS | COMPARISON_OPTIONAL)))
        DL_DELETE(under_way, comparison);
    comparison->stage = STAGE_FINISHED;
    release(comparison);
}

struct comparison *comparison_start(struct call *call, struct peer_group *group, uint64_t key,
                                    unsigned options)
{
    struct comparison *comparison = peers_take(&pool, sizeof *comparison);
    struct exchange *exchange = &comparison->exchange;
    peer_group_retain_locked(group);
    comparison->options = options;
    comparison->stage = STAGE_DIGEST;
    comparison->mismatch = MISMATCH_NONE;
    comparison->is_owned = true;
    comparison->piggyback_data.size = exchange->value.size = 0;
    comparison->function = call->function;
    comparison->stack = call_stack(call);
    comparison->number = group->collective_count;
    comparison->unread_call = NULL;
    struct member_range all = {0, group->size};
    comparison->senders = all;
    comparison->receivers = all;
    exchange->group = group;
    exchange->key = key;
    exchange->merge = merge_digests;
    exchange->commuting_size = sizeof(struct digest);
    exchange->on_done = on_exchange_done;
    exchange->blocked_call = options & COMPARISON_BLOCKS ? call : NULL;
    exchange->sends_all_at_once = options & COMPARISON_CANNOT_WAIT;

    struct digest *digest = byte_buffer_extend(&exchange->value, sizeof *digest);
    exchange->has_sent_ahead = sent_ahead.flags != 0;
    if (exchange->has_sent_ahead) {
        *digest = sent_ahead;
        sent_ahead.flags = 0;
        comparison->unread_call = call;
    } else if ((options & COMPARISON_BLOCKS) && is_uniform(call)) {
        *digest = *recall_digest(comparison, call);
    } else {
        *digest = read_digest(comparison, call);
        if (!(options & COMPARISON_BLOCKS))
            comparison->data = crossed_read_data(call);
    }
    if (piggybacks_enabled && (options & COMPARISON_HAS_PIGGYBACKS))
        piggybacks_load(call, &exchange->value);
    if (!(options & (COMPARISON_BLOCKS | COMPARISON_OPTIONAL)))
        DL_APPEND(under_way, comparison);
    exchange_start(exchange);
    return comparison;
}

void comparison_list_wait_edges(const struct comparison *comparison, struct wait_edges *edges)
{
    const struct exchange *exchange = &comparison->exchange;
    if (comparison->stage == STAGE_DIGEST)
        wait_edges_add(
            edges, WAIT_FOR_COLLECTIVE, exchange->awaited, exchange->key,
            phrase_of("to call %s on %s", comparison->function->name, exchange->group->name).text);
}

static bool is_finished(const struct comparison *comparison)
{
    return comparison ? comparison->stage == STAGE_FINISHED : !under_way;
}

static bool wait_is_over(struct wait *wait)
{
    return is_finished(wait->subject) || (channel_poll_once() && is_finished(wait->subject));
}

static void list_wait_edges(struct wait *wait, struct wait_edges *edges)
{
    const struct comparison *comparison = wait->subject;
    if (comparison)
        comparison_list_wait_edges(comparison, edges);
    else
        DL_FOREACH (under_way, comparison)
            comparison_list_wait_edges(comparison, edges);
}

void comparison_await(struct call *call, struct comparison *comparison, double time_limit)
{
    wait_run(&(struct wait){call, wait_is_over, time_limit ? NULL : list_wait_edges, comparison,
                            .time_limit = time_limit});
}
