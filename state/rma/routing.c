#include "state/rma/routing.h"

#include "state/transport/mail.h"

size_t bundle_begin(struct byte_buffer *bundles, int member)
{
    size_t begin = bundles->size;
    byte_buffer_append(bundles, &(struct bundle){.member = member}, sizeof(struct bundle));
    return begin;
}

void bundle_end(struct byte_buffer *bundles, size_t begin)
{
    struct bundle *bundle = (void *)(bundles->bytes + begin);
    bundle->size = bundles->size - begin - sizeof *bundle;
    if (bundle->size == 0)
        bundles->size = begin;
}

const struct bundle *bundle_next(const struct byte_buffer *bundles, const struct bundle *bundle)
{
    size_t at = bundle ? (size_t)((const char *)(bundle + 1) - bundles->bytes) + bundle->size : 0;
    return at < bundles->size ? (const void *)(bundles->bytes + at) : NULL;
}

/* A round's message is this, the handoffs' words, and the bundles that move on. */
struct round {
    uint32_t word_count;
    uint16_t unseen, is_incomplete;
};

/* Sends the bundles whose distance has this bit set. */
static void round_send(const struct peer_group *group, uint64_t key, unsigned step,
                       struct byte_buffer *bundles, const struct handoffs *handoffs)
{
    unsigned size = group->size, self = group->self;
    struct round round = {handoffs_word_count(handoffs), handoffs->unseen, handoffs->is_incomplete};
    struct byte_buffer leaving = {0}, staying = {0};
    byte_buffer_append(&leaving, &round, sizeof round);
    if (round.word_count)
        byte_buffer_append(&leaving, handoffs->words, round.word_count * sizeof(uint64_t));
    for (const struct bundle *bundle = NULL; (bundle = bundle_next(bundles, bundle));) {
        unsigned distance = (bundle->member + size - self) % size;
        byte_buffer_append(distance & step ? &leaving : &staying, bundle,
                           sizeof *bundle + bundle->size);
    }
    byte_buffer_free(bundles);
    *bundles = staying;
    mail_send(peer_group_world_rank(group, (self + step) % size), key, leaving.bytes, leaving.size);
    byte_buffer_free(&leaving);
}

void routing_run(struct call *call, const struct peer_group *group, uint64_t key,
                 struct byte_buffer *bundles, struct handoffs *handoffs)
{
    struct handoffs none;
    if (!handoffs)
        handoffs_init(handoffs = &none, 0);
    unsigned size = group->size;
    for (unsigned step = 1; step < size; step *= 2) {
        round_send(group, key, step, bundles, handoffs);
        int sender = peer_group_world_rank(group, (group->self + size - step) % size);
        struct byte_buffer arrived = mail_await(call, sender, key, "to finish the same call");
        const struct round *round = (const void *)arrived.bytes;
        size_t used = sizeof *round + round->word_count * sizeof(uint64_t);
        handoffs_join(handoffs, (const uint64_t *)(round + 1), round->word_count);
        handoffs->unseen |= round->unseen;
        handoffs->is_incomplete |= round->is_incomplete;
        if (arrived.size > used)
            byte_buffer_append(bundles, arrived.bytes + used, arrived.size - used);
        byte_buffer_free(&arrived);
    }
}
