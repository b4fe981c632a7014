#include "cli/diff/pairing.h"

#include "base/hash_mix.h"
#include "cli/diff/series.h"

static uint64_t partner_key(const struct rank *rank, const struct operation *operation)
{
    if (!operation_takes_place(operation))
        return 0;
    uint64_t series =
        operation->kind <= RECORDED_RECEIVE ? series_of_message(rank, operation)
        : operation->kind == RECORDED_COLLECTIVE
            ? (uint64_t)operation->object
            : hash_pair(hash_pair(operation->object, operation->peer), operation->tag);
    return hash_pair(hash_pair(rank->number, operation->kind), series);
}

static uint64_t wildcard_key(const struct rank *rank, const struct operation *operation)
{
    if (!operation_is_wildcard(rank, operation) || !operation_takes_place(operation))
        return 0;
    const struct operation *chooser = operation_chooser(rank, operation);
    return hash_pair(hash_pair(rank->number, chooser->object),
                     hash_pair(chooser->peer, chooser->tag));
}

static void link_partners(struct operation *one, struct operation *other)
{
    one->partner = other;
    other->partner = one;
}

static void link_rivals(struct operation *one, struct operation *other, bool differ)
{
    one->rival = other;
    other->rival = one;
    one->is_reordered = other->is_reordered = differ;
}

static void link_wildcards(struct operation *one, struct operation *other)
{
    link_rivals(one, other, one->source != other->source || one->result_tag != other->result_tag);
}

static void pair_by(struct run runs[2], series_key *key_of,
                    void (*link)(struct operation *, struct operation *))
{
    member_list first = series_list(&runs[0], key_of), second = series_list(&runs[1], key_of);
    size_t at = 0;
    VECTOR_EACH (member, &first) {
        while (at < second.count && second.items[at].key < member->key)
            at++;
        if (at < second.count && second.items[at].key == member->key)
            link(member->operation, second.items[at].operation);
    }
    VECTOR_FREE(&first);
    VECTOR_FREE(&second);
}

static bool ends_by_chance(const struct rank *rank, const struct operation *operation)
{
    return operation->result.flags & RECORDED_BY_CHANCE ||
           (operation->probe &&
            operation_chooser(rank, operation)->start.flags & RECORDED_BY_CHANCE);
}

/* The next operation that a test, a probe or an any-wait has found in both runs, or NULL. */
static struct operation *next_by_chance(const struct rank *rank, const struct rank *other,
                                        size_t *position)
{
    while (*position < rank->events.count) {
        struct event event = rank->events.items[(*position)++];
        struct operation *operation = event_operation(rank, event);
        if (event.is_result && operation->partner && ends_by_chance(rank, operation) &&
            ends_by_chance(other, operation->partner) && !operation_is_wildcard(rank, operation) &&
            !operation_is_wildcard(other, operation->partner))
            return operation;
    }
    return NULL;
}

void runs_pair(struct run runs[2])
{
    pair_by(runs, partner_key, link_partners);
    pair_by(runs, wildcard_key, link_wildcards);
    RUN_EACH_RANK (rank, &runs[0]) {
        const struct rank *twin = &runs[1].ranks[rank->number];
        size_t positions[2] = {0};
        for (struct operation *one, *other; (one = next_by_chance(rank, twin, &positions[0])) &&
                                            (other = next_by_chance(twin, rank, &positions[1]));)
            link_rivals(one, other, one->partner != other);
    }
}
