/* Recursive doubling among the largest power of two of members, the core. Each other member hands
 * its part to a core member first, and gets the whole back last. */
#include "state/transport/exchange.h"

#include "state/transport/mailbox.h"
#include "state/transport/part_series.h"

#include <utlist.h>

enum { BUCKET_COUNT = 256, STEP_FOLD = 0 };

/* An empty message stands for the part that state/transport/part_series.h predicts. */
struct part {
    struct part_head head;
    char bytes[];
};

/* The exchanges that wait for a part. A part that comes earlier goes to the mailbox. */
static struct exchange *buckets[BUCKET_COUNT];

static int core_size(const struct peer_group *group)
{
    return 1 << (31 - __builtin_clz((unsigned)group->size));
}

/* After STEP_FOLD, a step is the distance to the partner. */
static int first_step(const struct peer_group *group, int core)
{
    return (group->self ^ core) < group->size ? STEP_FOLD : 1;
}

static int partner_in(const struct peer_group *group, int core, int step)
{
    return group->self ^ (step == STEP_FOLD ? core : step);
}

/* A member that is past the group's last collective knows that all have reached it. If this rank
 * has had no step since, the others need none for it, and a run of collectives takes no steps. */
static struct history_mark mark_for(const struct peer_group *group)
{
    struct history_mark mark = history_mark();
    if (!mark.is_simulated && group->synced_at == history.recorded + 1)
        mark.position = 0;
    return mark;
}

static ALWAYS_INLINE void send_part(const struct peer_group *group, int member, uint64_t key,
                                    const void *value, size_t size)
{
    struct peer *peer = peer_of(peer_group_world_rank(group, member));
    struct part_head head = {key, mark_for(group)};
    if (part_series_send(peer->rank, head, value, size)) {
        channel_queue_to(peer, TOPIC_EXCHANGE, 0);
        channel_flush_to(peer);
        return;
    }
    struct part *part = channel_queue_to(peer, TOPIC_EXCHANGE, sizeof *part + size);
    part->head = head;
    if (size)
        memcpy(part->bytes, value, size);
    channel_flush_to(peer);
    part_series_note_sent(peer->rank, head, value, size);
}

static NOINLINE void send_value(const struct exchange *exchange, int member)
{
    send_part(exchange->group, member, exchange->key, exchange->value.bytes, exchange->value.size);
}

bool exchange_send_ahead(const struct peer_group *group, uint64_t key, const void *value,
                         size_t size)
{
    int core = core_size(group), step = first_step(group, core);
    if (step >= core || (step == STEP_FOLD && group->self < core))
        return false;
    send_part(group, partner_in(group, core, step), key, value, size);
    return true;
}

static NOINLINE void merge_behind(struct exchange *exchange, exchange_merge *merge,
                                  const void *bytes, size_t size)
{
    static struct byte_buffer theirs;
    theirs.size = 0;
    byte_buffer_append(&theirs, bytes, size);
    if (exchange->step != STEP_FOLD)
        merge(&theirs, exchange->value.bytes, exchange->value.size);
    byte_buffer_swap(&theirs, &exchange->value);
}

/* Both partners merge in the same order, so that all members end with the same bytes. */
static ALWAYS_INLINE void absorb(struct exchange *exchange, struct history_mark mark,
                                 const void *bytes, size_t size)
{
    const struct peer_group *group = exchange->group;
    exchange_merge *merge = exchange->merge ? exchange->merge : byte_buffer_append;
    if (exchange->blocked_call)
        history_add_collective(exchange->blocked_call, exchange->awaited, mark);

    bool commutes = size == exchange->commuting_size && size == exchange->value.size && size > 0;
    if (exchange->partner > group->self || (commutes && exchange->step != STEP_FOLD))
        merge(&exchange->value, bytes, size);
    else
        merge_behind(exchange, merge, bytes, size);
    if (group->self >= core_size(group))
        exchange->step = core_size(group);
    else
        exchange->step = exchange->step == STEP_FOLD ? 1 : 2 * exchange->step;
}

/* Takes steps until it has to wait. True if none is left. */
static NOINLINE bool take_steps(struct exchange *exchange, int core)
{
    const struct peer_group *group = exchange->group;
    while (exchange->step < core) {
        exchange->partner = partner_in(group, core, exchange->step);
        if (!exchange->has_sent_ahead && !exchange->sends_all_at_once &&
            (exchange->step != STEP_FOLD || group->self >= core))
            send_value(exchange, exchange->partner);
        exchange->has_sent_ahead = false;
        exchange->awaited = peer_group_world_rank(group, exchange->partner);
        struct byte_buffer early;
        if (!mailbox_take(exchange->awaited, exchange->key, &early)) {
            DL_APPEND(buckets[exchange->key % BUCKET_COUNT], exchange);
            return false;
        }
        const struct part *part = (const struct part *)early.bytes;
        absorb(exchange, part->head.mark, part->bytes, early.size - sizeof *part);
        byte_buffer_free(&early);
    }
    return true;
}

static ALWAYS_INLINE void advance(struct exchange *exchange)
{
    const struct peer_group *group = exchange->group;
    int core = core_size(group);
    if (exchange->step < core && !take_steps(exchange, core))
        return;
    if (!exchange->sends_all_at_once && group->self < group->size - core)
        send_value(exchange, group->self + core);
    exchange->is_done = true;
    if (exchange->on_done)
        exchange->on_done(exchange);
}

static NOINLINE void keep_early(int sender, struct part_head head, const void *bytes, size_t size)
{
    static struct byte_buffer part;
    part.size = 0;
    byte_buffer_append(&part, &head, sizeof head);
    byte_buffer_append(&part, bytes, size);
    mailbox_deposit(sender, head.key, part.bytes, part.size);
    if (part.size > CHANNEL_BATCH_BYTES)
        byte_buffer_free(&part);
}

void exchange_on_part(int sender, const void *bytes, size_t size)
{
    struct part_head head;
    if (size == 0) {
        bytes = part_series_receive(sender, &head, &size);
    } else {
        const struct part *part = bytes;
        head = part->head;
        bytes = part->bytes;
        size -= sizeof *part;
        part_series_note_received(sender, head, bytes, size);
    }
    struct exchange **bucket = &buckets[head.key % BUCKET_COUNT];
    struct exchange *exchange = *bucket;
    while (exchange && (exchange->key != head.key || exchange->awaited != sender))
        exchange = exchange->next;
    if (!exchange) {
        keep_early(sender, head, bytes, size);
        return;
    }
    DL_DELETE(*bucket, exchange);
    absorb(exchange, head.mark, bytes, size);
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
    exchange->step = first_step(exchange->group, core_size(exchange->group));
    if (UNLIKELY(exchange->sends_all_at_once))
        send_to_all_partners(exchange);
    advance(exchange);
}

void exchange_merge_sums(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    *(uint64_t *)into->bytes += *(const uint64_t *)bytes;
}
