#include "state/rma/order/clock.h"

#include "state/descriptors.h"
#include "state/lifecycle.h"
#include "state/rma/order/timeline.h"
#include "state/transport/piggyback.h"

#include <string.h>

/* A message carries only the ticks. Only `slot_count` of them travel. */
struct piggyback_data {
    struct meeting_news news;
    struct ticks ticks;
};

static const struct clock_hooks *_Atomic hooks;

static size_t ticks_size(void)
{
    return timeline.slot_count * sizeof(uint64_t);
}

static size_t piggyback_data_size(void)
{
    return offsetof(struct piggyback_data, ticks) + ticks_size();
}

static bool is_message(const struct call *call)
{
    return call->function->descriptor == DESCRIPTOR_TRANSFER;
}

enum flow { FLOW_GIVES = 1, FLOW_TAKES = 2, FLOW_BOTH = 3 };

/* A broadcast orders nothing before its root, and a reduction nothing after its other ranks. */
static enum flow flow_of(const struct call *call)
{
    if (call->function->descriptor != DESCRIPTOR_COLLECTIVE || !call->communicator ||
        call->communicator->is_inter)
        return FLOW_BOTH;
    const struct collective *collective = (const struct collective *)call;
    if (!collective->has_root)
        return FLOW_BOTH;
    bool spreads = collective->kind == COLLECTIVE_BCAST || collective->kind == COLLECTIVE_SCATTER;
    bool is_root = collective->root == call->communicator->rank;
    return spreads == is_root ? FLOW_GIVES : FLOW_TAKES;
}

/* `peer` is a message's rank argument. */
static bool stays_within(struct circle *circle, const struct call *call, int peer)
{
    const struct peer_group *group = meeting_group(call);
    unsigned relation = circle_relation(circle, group);
    if (relation & GROUP_WITHIN_CIRCLE)
        return true;
    if (!is_message(call))
        return meeting_is_barrier(call) && (relation & GROUP_CONTAINS_CIRCLE);
    return group && peer >= 0 && peer < group->remote_size &&
           peer_group_member(circle->group, peer_group_target(group, peer)) >= 0;
}

/* Ranks outside a circle need not carry the clock, and take no part in its judgements. */
static void touch_outside(void (*handoff)(handoff_channel), const struct call *call, int peer)
{
    for (struct circle *circle = circles; circle; circle = circle->next)
        if (!circle_is_whole_job(circle) && !stays_within(circle, call, peer))
            handoff(circle_outside(circle));
}

static void give_order(const struct call *call, int peer, uint64_t *ticks)
{
    timeline_read(ticks);
    if (!meeting_is_barrier(call) || !meeting_group(call))
        handoff_release_to_message(CHANNEL_MESSAGES);
    touch_outside(handoff_release, call, peer);
}

/* A synchronous send ends after its receive has begun, but no piggyback travels that way. */
static void follow_receiver(const struct call *call, int peer)
{
    const struct peer_group *group = meeting_group(call);
    bool is_known = group && peer >= 0 && peer < group->remote_size;
    handoff_acquire_from_message(
        is_known ? channel_of(0, CHANNEL_RECEIVED, peer_group_target(group, peer), 0)
                 : CHANNEL_MESSAGES);
    touch_outside(handoff_acquire, call, peer);
}

static void load(struct call *call, struct byte_buffer *byte_buffer)
{
    struct piggyback_data piggyback_data;
    hooks->before_giving();
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    hooks->sent(call);
    uint64_t now = timeline_tick();
    if (is_message(call)) {
        const struct transfer *transfer = (const struct transfer *)call;
        give_order(call, transfer->destination, piggyback_data.ticks.of);
        if (transfer->send_mode == SEND_SYNCHRONOUS)
            follow_receiver(call, transfer->destination);
    } else {
        if (flow_of(call) & FLOW_GIVES)
            give_order(call, -1, piggyback_data.ticks.of);
        else
            memset(piggyback_data.ticks.of, 0, ticks_size());
        if (call_is_blocking(call))
            meeting_begin(call, now);
        piggyback_data.news = meeting_own_news(call);
    }
    lock_release(&rma_lock);
    if (is_message(call))
        byte_buffer_append(byte_buffer, &piggyback_data.ticks, ticks_size());
    else
        byte_buffer_append(byte_buffer, &piggyback_data, piggyback_data_size());
}

static bool piggyback_data_read(struct piggyback_data *piggyback_data, const void *bytes,
                                size_t size)
{
    return bytes && size == piggyback_data_size() && memcpy(piggyback_data, bytes, size);
}

/* Ranks that have never had a window merge too, so this does not use the timeline. */
static void merge(struct byte_buffer *into, const void *bytes, size_t size)
{
    struct piggyback_data ours, theirs;
    size_t head = offsetof(struct piggyback_data, ticks);
    if (size != into->size || size < head || size > sizeof ours)
        return;
    memcpy(&ours, into->bytes, size);
    memcpy(&theirs, bytes, size);
    meeting_news_merge(&ours.news, &theirs.news);
    ticks_join(ours.ticks.of, theirs.ticks.of, (size - head) / sizeof(uint64_t));
    memcpy(into->bytes, &ours, size);
}

static void preview(struct call *call, const void *bytes, size_t size)
{
    struct piggyback_data piggyback_data;
    if (hooks && piggyback_data_read(&piggyback_data, bytes, size))
        hooks->preview(call, &piggyback_data.news);
}

static void unload(struct call *call, const MPI_Status *status, const void *bytes, size_t size)
{
    struct piggyback_data piggyback_data;
    bool has_ticks;
    if (!hooks)
        return;
    if (is_message(call)) {
        has_ticks = bytes && size == ticks_size() && memcpy(&piggyback_data.ticks, bytes, size);
    } else {
        has_ticks = piggyback_data_read(&piggyback_data, bytes, size);
        if (has_ticks && call_is_blocking(call))
            meeting_end(call, &piggyback_data.news);
        if (!(flow_of(call) & FLOW_TAKES))
            return;
    }
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    timeline_tick();
    if (has_ticks)
        timeline_learn(piggyback_data.ticks.of);
    else if (!bytes)
        handoff_acquire_from_message(CHANNEL_MESSAGES);
    touch_outside(handoff_acquire, call, status ? status->MPI_SOURCE : -1);
    hooks->received(call, status);
    if (is_message(call))
        handoff_release_to_message(channel_of(0, CHANNEL_RECEIVED, lifecycle.world_rank, 0));
    lock_release(&rma_lock);
}

static const struct piggyback clock_piggyback = {
    .load = load, .merge = merge, .preview = preview, .unload = unload, .goes_with_probes = true};

__attribute__((constructor)) static void clock_define(void)
{
    piggyback_define(PIGGYBACK_CLOCK, &clock_piggyback);
}

void clock_start(struct peer_group *group, const struct clock_hooks *clock_hooks)
{
    hooks = clock_hooks;
    piggyback_enable(PIGGYBACK_CLOCK, &clock_piggyback, group);
}

void clock_stop(struct peer_group *group)
{
    piggyback_disable(PIGGYBACK_CLOCK, group);
}

static void note_partition(void (*handoff)(handoff_channel), const struct call *call)
{
    if (!hooks)
        return;
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    timeline_tick();
    handoff(CHANNEL_MESSAGES);
    touch_outside(handoff, call, -1);
    lock_release(&rma_lock);
}

void clock_note_partition_ready(const struct call *call)
{
    note_partition(handoff_release, call);
}

void clock_note_partition_arrived(const struct call *call)
{
    note_partition(handoff_acquire_from_message, call);
}
