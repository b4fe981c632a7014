#include "state/rma/rma_window.h"

#include "report/rank.h"
#include "state/rma/attachments.h"
#include "state/transport/channel.h"
#include "state/transport/wait.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

struct rma_window *rma_windows;
atomic_bool rma_windows_were_made;
struct intervals rma_window_spans;
struct interval rma_windows_bounds;
struct rma_target *rma_active_targets;

static struct rma_window *windows_by_id;

COLD void rma_note_out_of_memory(void)
{
    rank_note_unchecked(RULES(RULE_RMA_EPOCH, RULE_RMA_BOUNDS, RULE_RMA_RACE), "one-sided checks",
                        "memory ran out");
}

struct rma_window *rma_window_new(struct window *window)
{
    rma_windows_were_made = true;
    bool is_dynamic = window->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    struct rma_window *rma = malloc(sizeof *rma);
    struct rma_target **targets = calloc(1 + window->size, sizeof *targets);
    struct attachments *attachments = is_dynamic ? calloc(1, sizeof *attachments) : NULL;
    if (!rma || !targets || (is_dynamic && !attachments)) {
        free(rma);
        free(targets);
        attachments_free(attachments);
        rma_note_out_of_memory();
        return NULL;
    }
    *rma =
        (struct rma_window){.window = window, .attachments = attachments, .targets = targets + 1};
    DL_APPEND(rma_windows, rma);
    wait_open_windows++;
    if (!rma_target_new(rma, window->rank) || !rma_target_new(rma, ALL_TARGETS)) {
        rma_window_free(rma);
        return NULL;
    }
    return rma;
}

static void set_span(struct rma_window *rma, uintptr_t low, uintptr_t high)
{
    if (rma->span.low < rma->span.high)
        intervals_remove(&rma_window_spans, &rma->span);
    rma->span.low = low;
    rma->span.high = high;
    if (low < high)
        intervals_add(&rma_window_spans, &rma->span);
    const struct interval_node *lowest = intervals_first(&rma_window_spans, 0, UINTPTR_MAX);
    __atomic_store_n(&rma_windows_bounds.low, lowest ? lowest->low : 0, __ATOMIC_RELAXED);
    __atomic_store_n(&rma_windows_bounds.high, lowest ? rma_window_spans.root->reach : 0,
                     __ATOMIC_RELAXED);
}

void rma_window_update_span(struct rma_window *rma)
{
    int64_t low = (intptr_t)rma->window->base, high = low + MAX(rma->window->bytes, 0);
    if (rma->attachments) {
        __auto_type live = &rma->attachments->live;
        low = live->count ? live->items[0].low : 0;
        high = live->count ? live->items[live->count - 1].high : 0;
    }
    for (int rank = 0; rma->segments && rank < rma->window->size; rank++) {
        struct segment segment = rma->segments[rank];
        if (segment.low >= segment.high)
            continue;
        bool is_first = low == high;
        low = is_first ? segment.low : MIN(low, segment.low);
        high = is_first ? segment.high : MAX(high, segment.high);
    }
    set_span(rma, (uintptr_t)low, (uintptr_t)high);
}

static void deactivate(struct rma_target *target)
{
    DL_DELETE2(rma_active_targets, target, prev_active, next_active);
    target->is_active = false;
}

void rma_window_free(struct rma_window *rma)
{
    rma_window_set_group(rma, NULL);
    set_span(rma, 0, 0);
    DL_DELETE(rma_windows, rma);
    wait_open_windows--;

    while (rma->known_targets) {
        struct rma_target *target = rma->known_targets;
        rma->known_targets = target->next;
        if (target->is_active)
            deactivate(target);
        if (target->has_lock)
            record_release(&target->lock);
        records_free(&target->pending);
        records_free(&target->history);
        free(target);
    }
    VECTOR_FREE(&rma->remote_locks);
    clock_release(rma->delivered_clock);
    record_release(&rma->exposure_record);
    record_release(&rma->noput_record);
    records_free(&rma->delivered);

    attachments_free(rma->attachments);
    VECTOR_FREE(&rma->access.ranks);
    VECTOR_FREE(&rma->exposure.ranks);
    free(rma->shapes);
    free(rma->segments);
    free(&rma->targets[ALL_TARGETS]);
    free(rma);
}

void rma_window_set_backlog(struct rma_window *rma, enum backlog backlog)
{
    rma->group->windows_with[rma->backlog]--;
    rma->group->windows_with[backlog]++;
    rma->backlog = backlog;
}

void rma_window_set_group(struct rma_window *rma, struct window_group *group)
{
    if (rma->group) {
        rma->group->windows_with[rma->backlog]--;
        HASH_DELETE(by_id, windows_by_id, rma);
    }
    rma->group = group;
    if (!group)
        return;
    group->windows_with[rma->backlog]++;
    rma->id = rma->window->peers->id;
    PEERS_INSIST(({
        HASH_ADD(by_id, windows_by_id, id, sizeof rma->id, rma);
        rma->by_id.tbl;
    }));
}

struct rma_window *rma_window_find(uint64_t id)
{
    struct rma_window *rma;
    HASH_FIND(by_id, windows_by_id, &id, sizeof id, rma);
    return rma;
}

NOINLINE struct rma_target *rma_target_new(struct rma_window *rma, int rank)
{
    struct rma_target *target = malloc(sizeof *target);
    if (!target) {
        rma_note_out_of_memory();
        return NULL;
    }
    *target = (struct rma_target){.window = rma, .rank = rank, .next = rma->known_targets};
    return rma->known_targets = rma->targets[rank] = target;
}

void rma_target_add_active(struct rma_target *target)
{
    DL_APPEND2(rma_active_targets, target, prev_active, next_active);
    target->is_active = true;
}

static bool is_idle(const struct rma_target *target)
{
    const struct rma_window *rma = target->window;
    if (target->pending.count > 0 || target->history.count > 0 || epoch_is_passive(target->epoch) ||
        rma->has_passive_history)
        return false;
    return !rma_target_is_self(target) ||
           !(rma->exposure.opened_at || rma->has_lost_own_history ||
             (rma->group && rma->attachments && rma->attachments->detached.count > 0));
}

void rma_targets_drop_idle(void)
{
    struct rma_target *target, *next;
    DL_FOREACH_SAFE2 (rma_active_targets, target, next, next_active)
        if (is_idle(target))
            deactivate(target);
}

bool rma_window_meets(const struct rma_window *rma, int64_t low, int64_t high)
{
    if (rma->attachments)
        return attachments_meet(rma->attachments, low, high);
    int64_t base = (intptr_t)rma->window->base;
    return rma->window->bytes > 0 && low < base + rma->window->bytes && base < high;
}

struct rma_window *rma_window_holding(int64_t low, int64_t high, const struct rma_window *previous)
{
    struct interval_node *node = previous ? intervals_next(&previous->span, low, high)
                                          : intervals_first(&rma_window_spans, low, high);
    while (node && !rma_window_meets(CONTAINER_OF(node, struct rma_window, span), low, high))
        node = intervals_next(node, low, high);
    return node ? CONTAINER_OF(node, struct rma_window, span) : NULL;
}

int rma_window_world_rank(const struct rma_window *rma, int rank)
{
    return rma->window->peers ? peer_group_world_rank(rma->window->peers, rank) : rank;
}

void window_message_send(const struct rma_window *rma, int rank, struct window_message message)
{
    message.window_id = rma->id;
    message.sender = rma->window->rank;
    channel_send(rma_window_world_rank(rma, rank), TOPIC_RMA, &message, sizeof message);
}
