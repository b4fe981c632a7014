#include "checks/rma/groups.h"

#include "checks/rma/accesses.h"
#include "checks/rma/assertions.h"
#include "checks/rma/races/judgement.h"
#include "state/rma/order/unseen.h"
#include "state/rma/records/history.h"
#include "state/rma/records/pending.h"
#include "state/rma/records/shipment.h"
#include "state/transport/mail.h"

enum letter_kind { LETTER_POST = 1, LETTER_COMPLETE };

static void translate_group(struct window_sync *sync, struct group_epoch *epoch)
{
    int size = 0;
    MPI_Group whole;
    epoch->count = 0;
    epoch->has_heard = false;
    if (sync->call.is_unsound || PMPI_Group_size(sync->group, &size) != MPI_SUCCESS || size == 0)
        return;
    free(epoch->ranks);
    epoch->ranks = peers_allocate(2 * (size_t)size * sizeof(int));
    int *members = epoch->ranks + size;
    for (int member = 0; member < size; member++)
        members[member] = member;
    if (PMPI_Win_get_group(sync->win, &whole) != MPI_SUCCESS)
        return;
    PMPI_Group_translate_ranks(sync->group, size, members, whole, epoch->ranks);
    PMPI_Group_free(&whole);
    for (int member = 0; member < size; member++)
        if (epoch->ranks[member] != MPI_UNDEFINED)
            epoch->ranks[epoch->count++] = epoch->ranks[member];
}

/* A letter is the sender's clock and then a shipment. Needs rma_lock. */
static struct packer letter_begin(struct byte_buffer *letter, const struct rma_window *rma,
                                  int rank)
{
    letter->size = 0;
    timeline_read(byte_buffer_extend(letter, timeline.slot_count * sizeof(uint64_t)));
    return (struct packer){.byte_buffer = letter, .world_rank = rma_window_world_rank(rma, rank)};
}

static void letter_send(const struct byte_buffer *letter, const struct rma_window *rma, int rank,
                        enum letter_kind kind)
{
    mail_send(rma_window_world_rank(rma, rank), hash_pair(rma->id, kind), letter->bytes,
              letter->size);
}

/* Adds the letter's records to `records`, and its clock to `ticks`. */
static void letter_await(struct call *call, const struct rma_window *rma, int rank,
                         enum letter_kind kind, struct records *records, struct ticks *ticks)
{
    struct byte_buffer letter =
        mail_await(call, rma_window_world_rank(rma, rank), hash_pair(rma->id, kind),
                   kind == LETTER_POST ? "to call MPI_Win_post" : "to call MPI_Win_complete");
    size_t clock_size = timeline.slot_count * sizeof(uint64_t);
    ticks_join(ticks->of, (const uint64_t *)letter.bytes, timeline.slot_count);
    lock_acquire(&rma_lock);
    if (!shipment_unpack(letter.bytes + clock_size, letter.size - clock_size, records,
                         ARRIVED_LIMIT))
        rma_history_note_dropped();
    lock_release(&rma_lock);
    byte_buffer_free(&letter);
}

/* The clock sees all order unless there are flags in other memory, or other ranks, to carry it. */
static bool may_follow(const struct rma_window *rma, const struct access_record *post)
{
    struct ticks known;
    timeline_read(known.of);
    return post->issued <= known.of[ticks_slot(post->origin)] || rma_windows->next ||
           !circle_is_whole_job(rma->circle) || handoff_is_in_use() ||
           unseen_memory_may_order(unseen_orders(), rma->window);
}

static void await_posts(struct window_sync *sync, struct rma_window *rma)
{
    if (!rma->circle || rma->access.has_heard)
        return;
    rma->access.has_heard = true;
    struct records posts = {0};
    struct ticks ticks = {0};
    for (int i = 0; i < rma->access.count; i++)
        letter_await(&sync->call, rma, rma->access.ranks[i], LETTER_POST, &posts, &ticks);
    lock_acquire(&rma_lock);
    for (uint32_t i = 0; i < posts.count && !sync->call.is_faulted; i++)
        assertions_check_post(sync, &posts.items[i], may_follow(rma, &posts.items[i]));
    timeline_prepare_event();
    timeline_learn(ticks.of);
    records_free(&posts);
    lock_release(&rma_lock);
}

void groups_prepare(struct window_sync *sync, struct rma_window *rma)
{
    struct group_epoch *epoch = sync->kind == SYNC_POST ? &rma->exposure : &rma->access;
    if (epoch->opened_at)
        return;
    translate_group(sync, epoch);
    if (sync->kind == SYNC_START && !sync->call.is_faulted)
        await_posts(sync, rma);
}

void groups_posted(struct window_sync *sync, struct rma_window *rma)
{
    if (rma->exposure.opened_at)
        return;
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    if (rma->circle)
        timeline_mark();
    rma->exposure_record = record_begin(rma, RECORD_EXPOSURE, &sync->call);
    rma->exposure_record.is_nocheck = sync->assertion & MPI_MODE_NOCHECK;
    rma->exposure.opened_at = rma->exposure_record.stack;
    rma->exposure.assertion = sync->assertion;
    rma->stored_at = NULL;
    lock_release(&rma_lock);

    struct byte_buffer letter = {0};
    for (int i = 0; rma->circle && i < rma->exposure.count; i++) {
        lock_acquire(&rma_lock);
        struct packer packer = letter_begin(&letter, rma, rma->exposure.ranks[i]);
        shipment_pack(&packer, &rma->exposure_record);
        lock_release(&rma_lock);
        letter_send(&letter, rma, rma->exposure.ranks[i], LETTER_POST);
    }
    byte_buffer_free(&letter);
}

void groups_started(struct window_sync *sync, struct rma_window *rma)
{
    if (rma->access.opened_at)
        return;
    await_posts(sync, rma);
    lock_acquire(&rma_lock);
    rma->access.opened_at = call_stack(&sync->call);
    rma->fence_is_open = false;
    for (int i = 0; i < rma->access.count; i++) {
        struct rma_target *target = rma_target(rma, rma->access.ranks[i]);
        if (target && target->epoch == EPOCH_NONE)
            target->epoch = EPOCH_START;
    }
    lock_release(&rma_lock);
}

/* Moves the epoch's accesses from the target's history into a letter. */
static void pack_epoch(struct packer *packer, struct rma_target *target)
{
    struct access_record *items = target->history.items;
    uint32_t left = target->history_before_complete;
    if (left > target->history.count)
        left = target->history.count;
    int64_t base = rma_target_base(target);
    for (uint32_t i = left; i < target->history.count; i++) {
        struct access_record record = items[i];
        if (record.epoch != EPOCH_START) {
            items[i] = items[left];
            items[left++] = record;
            continue;
        }
        record.low -= base;
        record.high -= base;
        shipment_pack(packer, &record);
    }
    rma_history_truncate(target, left);
}

void groups_completed(struct window_sync *sync, struct rma_window *rma)
{
    if (!rma->access.opened_at)
        return;
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    for (int i = 0; i < rma->access.count; i++) {
        struct rma_target *target = rma->targets[rma->access.ranks[i]];
        if (target && target->epoch == EPOCH_START) {
            target->epoch = EPOCH_NONE;
            target->history_before_complete = target->history.count;
        }
    }
    accesses_complete_all(&sync->call, rma, COMPLETE_AT_TARGET, timeline_tick());
    rma->access.opened_at = NULL;
    lock_release(&rma_lock);

    struct byte_buffer letter = {0};
    for (int i = 0; rma->circle && i < rma->access.count; i++) {
        int rank = rma->access.ranks[i];
        lock_acquire(&rma_lock);
        struct packer packer = letter_begin(&letter, rma, rank);
        if (rma->targets[rank])
            pack_epoch(&packer, rma->targets[rank]);
        lock_release(&rma_lock);
        letter_send(&letter, rma, rank, LETTER_COMPLETE);
    }
    byte_buffer_free(&letter);
}

void groups_await_completes(struct window_sync *sync, struct rma_window *rma)
{
    if (!rma->circle || !rma->exposure.opened_at || rma->exposure.has_heard)
        return;
    rma->exposure.has_heard = true;
    for (int i = 0; i < rma->exposure.count; i++)
        letter_await(&sync->call, rma, rma->exposure.ranks[i], LETTER_COMPLETE, &rma->delivered,
                     &rma->delivered_ticks);
}

/* What this rank did to its own window while it was exposed. */
static void add_own_accesses(struct records *arrived, const struct rma_window *rma)
{
    /* A flag in another window may have told an origin that a store was over. */
    if (handoff_is_in_use() || !circle_is_whole_job(rma->circle))
        return;
    const struct records *history = &rma_window_self(rma)->history;
    for (uint32_t i = history->count;
         i-- > 0 && history->items[i].done > rma->exposure_record.issued;)
        if (history->items[i].source != SOURCE_TARGET)
            judgement_add_own(arrived, &history->items[i]);
}

static void judge_exposure(struct rma_window *rma)
{
    for (uint32_t i = 0; i < rma->delivered.count; i++) {
        struct access_record *record = &rma->delivered.items[i];
        if (!record_writes(record))
            continue;
        /* MPI_Win_complete does not complete a write at its target; only this call does. */
        record->done = TICK_AT_TARGETS_WAIT;
        if (rma->exposure.assertion & MPI_MODE_NOPUT)
            assertions_report_noput(&rma->exposure_record, record);
    }
    add_own_accesses(&rma->delivered, rma);
    struct handoffs none;
    handoffs_init(&none, timeline.slot_count);
    none.unseen = unseen_orders();
    judgement_check(&rma->delivered, &none);
}

void groups_waited(struct window_sync *sync, struct rma_window *rma)
{
    if (!rma->exposure.opened_at)
        return;
    groups_await_completes(sync, rma);
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    if (rma->circle) {
        judge_exposure(rma);
        timeline_learn(rma->delivered_ticks.of);
    }
    rma->exposure_record.done = timeline_tick();
    rma_history_add(rma_window_self(rma), &rma->exposure_record);
    rma->exposure_record.view = NULL;
    rma->exposure.opened_at = NULL;
    rma->stored_at = NULL;
    lock_release(&rma_lock);
}
