#include "checks/rma/races/judgement.h"

#include "base/macros.h"
#include "checks/rma/assertions.h"
#include "checks/rma/bounds.h"
#include "checks/rma/races/races.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/rma/attachments.h"
#include "state/rma/order/meeting.h"
#include "state/rma/order/signals.h"
#include "state/rma/order/unseen.h"
#include "state/rma/records/history.h"
#include "state/rma/records/pending.h"
#include "state/rma/records/shipment.h"
#include "state/rma/records/sweep.h"
#include "state/rma/routing.h"
#include "state/valgrind/definedness.h"

void judgement_add_own(struct records *arrived, const struct access_record *record)
{
    struct view *view = record->view ? view_new(record->view->ticks, timeline.slot_count) : NULL;
    struct access_record *copy = view ? records_extend(arrived) : NULL;
    if (copy) {
        *copy = *record;
        copy->view = view;
        record_retain(copy);
    }
    view_release(view);
}

/* memcheck cannot see another rank write. */
static COLD void mark_written(const struct access_record *record)
{
    if (record->source == SOURCE_TARGET && record_writes(record) && record->done != TICK_NEVER &&
        !record->window->is_freed)
        definedness_mark_written(record_region(record), region_bytes(record_region(record)));
}

void judgement_check(struct records *arrived, const struct handoffs *handoffs)
{
    uint32_t access_count = sweep_sort(arrived->items, arrived->count);
    for (uint32_t i = 0; i < access_count; i++)
        if (arrived->items[i].window->attachments)
            bounds_check_arrived(&arrived->items[i]);
    if (handoffs->is_incomplete) {
        rma_note_out_of_memory();
    } else {
        struct order order = {.handoffs = handoffs};
        assertions_check_records(arrived, access_count, &order);
        races_check_arrived(arrived->items, access_count, &order);
    }
    for (uint32_t i = 0; lifecycle.is_under_valgrind && i < access_count; i++)
        if (!arrived->items[i].window->attachments)
            mark_written(&arrived->items[i]);
    records_free(arrived);
}

/* What this rank brings to a judgement. */
struct load {
    uint64_t cutoff;
    struct byte_buffer bundles;
    struct records own; /* that concern its own windows */
};

static void load_record(struct load *load, struct packer *packer, bool is_own,
                        const struct access_record *record)
{
    if (is_own)
        judgement_add_own(&load->own, record);
    else
        shipment_pack(packer, record);
}

static void load_history(struct load *load, struct packer *packer, struct rma_target *target)
{
    struct access_record *items = target->history.items;
    uint32_t left = 0;
    for (uint32_t i = 0; i < target->history.count; i++) {
        struct access_record record = items[i];
        if (record.issued <= load->cutoff) {
            load_record(load, packer, rma_target_is_self(target), &record);
        } else {
            items[i] = items[left];
            items[left++] = record;
        }
    }
    rma_history_truncate(target, left);
}

/* What is still under way is sent as never ending, and again once it has ended. */
static void load_unfinished(struct load *load, struct packer *packer,
                            const struct rma_target *target)
{
    const struct rma_window *rma = target->window;
    for (uint32_t i = 0; i < target->pending.count; i++) {
        const struct access_record *record = &target->pending.items[i];
        if (record->source == SOURCE_TARGET)
            load_record(load, packer, rma_target_is_self(target), record);
        else if (record->window->circle == rma->circle)
            judgement_add_own(&load->own, record);
    }
    if (target->has_section && target->epoch != EPOCH_NONE)
        load_record(load, packer, rma_target_is_self(target), &target->section);
    if (rma_target_is_self(target) && rma->exposure.opened_at)
        judgement_add_own(&load->own, &rma->exposure_record);
}

static void load_window(struct load *load, struct rma_window *rma)
{
    for (struct rma_target *target = rma->known_targets; target; target = target->next) {
        size_t begin = bundle_begin(&load->bundles, target->rank);
        struct packer packer = {.byte_buffer = &load->bundles,
                                .world_rank = rma_window_world_rank(rma, target->rank)};
        load_history(load, &packer, target);
        /* Another thread may be between a real synchronisation and our record of it. */
        if (load->cutoff == TICK_NEVER)
            load_unfinished(load, &packer, target);
        bundle_end(&load->bundles, begin);
    }
    if (rma->history_count == 0)
        rma_history_clear(rma);
}

/* They must not be sent twice, since the handoffs that order them may be forgotten meanwhile. */
static void retire_done_accesses(void)
{
    for (struct rma_window *rma = rma_windows; rma; rma = rma->next) {
        for (struct rma_target *target = rma->busy_targets; target; target = target->next_busy) {
            if (target->done_count > 0) {
                races_check_pending(target);
                pending_retire(target);
            }
        }
    }
}

static void unload(struct load *load)
{
    bool is_whole = true;
    uint32_t own_count = load->own.count;
    for (const struct bundle *bundle = NULL; (bundle = bundle_next(&load->bundles, bundle));)
        is_whole &= shipment_unpack(bundle + 1, bundle->size, &load->own, ARRIVED_LIMIT);
    if (!is_whole)
        rank_note_limit(RULES(RULE_RMA_RACE), "rma-race",
                        "history was dropped: too many accesses reached one rank");
    for (uint32_t i = own_count; i < load->own.count; i++)
        if (load->own.items[i].window->has_lost_own_history)
            rma_history_note_dropped();
}

void judgement_run(struct call *call, struct circle *circle, uint64_t key, uint64_t cutoff)
{
    struct load load = {.cutoff = cutoff};
    struct handoffs handoffs;
    handoffs_init(&handoffs, timeline.slot_count);
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    retire_done_accesses();
    for (struct rma_window *rma = rma_windows; rma; rma = rma->next)
        if (rma->circle == circle)
            load_window(&load, rma);
    handoffs_add_own(&handoffs,
                     circle->has_shared_members ? circle_outside(circle) : CHANNEL_MESSAGES);
    handoffs.unseen = unseen_orders();
    circle->judgement_count++;
    lock_release(&rma_lock);

    routing_run(call, circle->group, key, &load.bundles, &handoffs);

    lock_acquire(&rma_lock);
    unload(&load);
    judgement_check(&load.own, &handoffs);
    for (struct rma_window *rma = rma_windows; rma; rma = rma->next) {
        if (rma->circle != circle)
            continue;
        rma->has_lost_own_history = false;
        /* With other threads at work, accesses to detached memory may still be on their way. */
        if (rma->attachments && cutoff == TICK_NEVER)
            attachments_forget_detached(rma->attachments);
    }
    lock_release(&rma_lock);
    byte_buffer_free(&load.bundles);
    handoffs_free(&handoffs);
}

/* The next circle after `*id` that the meeting has to judge. */
static struct circle *next_wanted(const struct meeting *meeting, const struct peer_group *group,
                                  const uint64_t *id)
{
    lock_acquire(&rma_lock);
    struct circle *circle = circles;
    while (circle &&
           ((id && circle->id <= *id) || !(meeting->news.wanted_circles & circle_bit(circle)) ||
            !meeting_covers(meeting, group, circle)))
        circle = circle->next;
    lock_release(&rma_lock);
    return circle;
}

/* Nothing that is still to be judged can depend on a handoff from before a meeting that covered
 * every circle. */
static void forget_handoffs(const struct meeting *meeting, const struct peer_group *group)
{
    lock_acquire(&rma_lock);
    struct circle *circle = circles;
    while (circle && meeting_covers(meeting, group, circle))
        circle = circle->next;
    if (!circle) {
        handoff_forget();
        unseen_forget();
        for (const struct rma_window *rma = rma_windows; rma; rma = rma->next) {
            signal_lasting_acquires(rma);
            unseen_note_window(rma);
        }
    }
    lock_release(&rma_lock);
}

void judgement_after_meeting(struct call *call)
{
    const struct meeting *ended = meeting_of(call);
    if (!ended || !meeting_is_barrier(call) || !meeting_group(call))
        return;
    const struct meeting meeting = *ended;
    const struct peer_group *group = meeting_group(call);
    bool has_threads = meeting.news.threaded_count > 0;
    uint64_t id;
    for (struct circle *circle = meeting.news.wanted_circles ? next_wanted(&meeting, group, NULL)
                                                             : NULL;
         circle; circle = next_wanted(&meeting, group, &id)) {
        id = circle->id;
        judgement_run(call, circle, hash_pair(group->id, id),
                      has_threads ? meeting.arrived_at : TICK_NEVER);
    }
    if (!has_threads)
        forget_handoffs(&meeting, group);
}
