/* Recursive doubling among the largest power of two of members, the core. Each other member hands
 * its part to a core member first, and gets the whole back last. */
#include "state/transport/exchange.h"

#include "state/messages/history.h"
#include "state/transport/mailbox.h"

#include <utlist.h>

enum { BUCKET_COUNT = 256, STEP_FOLD = 0, NOBODY = -1 };

struct part {
    uint64_t key;
    struct history_mark mark;
    char bytes[];
};

/* The exchanges that wait for a part. A part that comes earlier goes to the mailbox. */
static struct exchange *buckets[BUCKET_COUNT];

static int core_size(const struct peer_group *group)
{
    return 1 << (31 - __builtin_clz((unsigned)group->size));
}

/* After STEP_FOLD, a step is the distance to the partner. */
static int partner(const struct exchange *exchange)
{
    const struct peer_group *group = exchange->group;
    int member = group->self ^ (exchange->step == STEP_FOLD ? core_size(group) : exchange->step);
    return member < group->size ? member : NOBODY;
}

/* A member that is past the group's last collective knows that all have reached it. If this rank
 * has had no step since, the others need none for it, and a run of collectives takes no steps. */
static struct history_mark mark_for(const struct exchange *exchange)
{
    struct history_mark mark = history_mark();
    if (!mark.is_simulated && exchange->group->met_at == history.recorded + 1)
        mark.position = 0;
    return mark;
}

static void send_value(const struct exchange *exchange, int member)
{
    struct peer *peer = peer_of(peer_group_world_rank(exchange->group, member));
    struct part *part = channel_queue_to(peer, TOPIC_EXCHANGE, sizeof *part + exchange->value.size);
    *part = (struct part){exchange->key, mark_for(exchange)};
    if (exchange->value.size)
        memcpy(part->bytes, exchange->value.bytes, exchange->value.size);
    channel_flush_to(peer);
}

/* Both partners merge in the same order, so that all members end with the same bytes. */
static void absorb(struct exchange *exchange, const struct part *part, size_t size)
{
    static struct byte_buffer theirs;
    const struct peer_group *group = exchange->group;
    exchange_merge *merge = exchange->merge ? exchange->merge : byte_buffer_append;
    size -= sizeof *part;
    if (exchange->blocked_call)
        history_add_collective(exchange->blocked_call, exchange->awaited, part->mark);

    bool commutes = size == exchange->commuting_size && size == exchange->value.size && size > 0;
    if (partner(exchange) > group->self || (commutes && exchange->step != STEP_FOLD)) {
        merge(&exchange->value, part->bytes, size);
    } else {
        theirs.size = 0;
        byte_buffer_append(&theirs, part->bytes, size);
        if (exchange->step != STEP_FOLD)
            merge(&theirs, exchange->value.bytes, exchange->value.size);
        byte_buffer_swap(&theirs, &exchange->value);
    }
    if (group->self >= core_size(group))
        exchange->step = core_size(group);
    else
        exchange->step = exchange->step == STEP_FOLD ? 1 : 2 * exchange->step;
}

static void advance(struct exchange *exchange)
{
    const struct peer_group *group = exchange->group;
    int core = core_size(group);
    if (exchange->step == STEP_FOLD && partner(exchange) == NOBODY)
        exchange->step = 1;
    while (exchange->step < core) {
        int member = partner(exchange);
        if (!exchange->sends_all_at_once && (exchange->step != STEP_FOLD || group->self >= core))
            send_value(exchange, member);
        exchange->awaited = peer_group_world_rank(group, member);
        struct byte_buffer early;
        if (!mailbox_take(exchange->awaited, exchange->key, &early)) {
            DL_APPEND(buckets[exchange->key % BUCKET_COUNT], exchange);
            return;
        }
        absorb(exchange, (const struct part *)early.bytes, early.size);
        byte_buffer_free(&early);
    }
    if (!exchange->sends_all_at_once && group->self < group->size - core)
        send_value(exchange, group->self + core);
    if (exchange->blocked_call && history_counts_collective(exchange->blocked_call))
        exchange->group->met_at = history.recorded + 1;
    exchange->is_done = true;
    if (exchange->on_done)
        exchange->on_done(exchange);
}

void exchange_on_part(int sender, const void *bytes, size_t size)
{
    const struct part *part = bytes;
    struct exchange **bucket = &buckets[part->key % BUCKET_COUNT];
    struct exchange *exchange = *bucket;
    while (exchange && (exchange->key != part->key || exchange->awaited != sender))
        exchange = exchange->next;
    if (!exchange) {
        mailbox_deposit(sender, part->key, bytes, size);
        return;
    }
    DL_DELETE(*bucket, exchange);
    absorb(exchange, part, size);
    advance(exchange);
}

static void send_to_all_partners(const struct exchange *exchange)
{
    const struct peer_group *group = exchange->group;
    int core = core_size(group);
    for (int step = 1; step < core && group->self < core; step *= 2)
        send_value(exchange, group->self ^ step);
    if ((group->self ^ core) < group->size)
        send_value(exchange, group->self ^ core);
}

void exchange_start(struct exchange *exchange)
{
    exchange->is_done = false;
    exchange->step = STEP_FOLD;
    if (UNLIKELY(exchange->sends_all_at_once))
        send_to_all_partners(exchange);
    advance(exchange);
}

void exchange_merge_sums(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    *(uint64_t *)into->bytes += *(const uint64_t *)bytes;
}
