#include "state/messages/envelope.h"

#include "state/transport/byte_buffer.h"

enum { FIRST_BITS = 9, MIN_KEPT = 1024 };

static struct envelope *first_buckets[1 << FIRST_BITS];
static struct pool pool;

struct envelope_table envelopes = {first_buckets, FIRST_BITS, .sweep_at = MIN_KEPT};

static void file(struct envelope *envelope)
{
    struct envelope **bucket = envelope_bucket(envelope->context, envelope->source, envelope->tag);
    envelope->next_in_bucket = *bucket;
    *bucket = envelope;
}

static void grow(void)
{
    if (envelopes.buckets != first_buckets)
        free(envelopes.buckets);
    envelopes.buckets = peers_allocate(sizeof(void *) << ++envelopes.bits);
    for (struct envelope *envelope = envelopes.all; envelope; envelope = envelope->next)
        file(envelope);
}

NOINLINE struct envelope *envelope_create(uint64_t context, int source, int tag)
{
    if (++envelopes.count > (size_t)1 << (envelopes.bits - 1))
        grow();
    struct envelope *envelope = peers_take(&pool, sizeof *envelope);
    *envelope = (struct envelope){context, source, tag, .next = envelopes.all};
    file(envelope);
    return envelopes.all = envelope;
}

static void discard(struct envelope *envelope)
{
    struct envelope **link = envelope_bucket(envelope->context, envelope->source, envelope->tag);
    while (*link != envelope)
        link = &(*link)->next_in_bucket;
    *link = envelope->next_in_bucket;
    envelopes.count--;
    pool_give(&pool, envelope);
}

NOINLINE void envelopes_sweep(void)
{
    for (struct envelope **link = &envelopes.all; *link;) {
        struct envelope *envelope = *link;
        if (envelope->pending || envelope->deferred || envelope->unpaired || envelope->arrivals) {
            link = &envelope->next;
        } else {
            *link = envelope->next;
            discard(envelope);
        }
    }
    envelopes.sweep_at = 2 * envelopes.count + MIN_KEPT;
}
