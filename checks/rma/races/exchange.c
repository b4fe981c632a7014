#include "checks/rma/races/exchange.h"

#include "checks/rma/checks.h"
#include "checks/rma/loads_stores.h"
#include "checks/rma/races/races.h"
#include "checks/rma/routing.h"
#include "checks/rma/threads/threads.h"
#include "report/rank.h"
#include "state/rma/attachments.h"
#include "state/rma/order/unseen.h"
#include "state/rma/records/pending.h"
#include "state/rma/records/transport.h"
#include "state/valgrind/definedness.h"

/* Each exchange judges them again, so few stay for more than one. */
enum { CARRIED_LIMIT = 4096, CARRIED_AGAIN_LIMIT = 64 };

/* Accesses that have been judged, but that a thread which lags behind may still race with. */
static record_list carried;

static void add_own(record_list *arrived, const struct access_record *record)
{
    if (record->clock && !records_add_copy(arrived, record))
        rma_note_out_of_memory();
}

/* memcheck cannot see another rank write. */
static COLD void mark_written(const struct access_record *record)
{
    if (record->source == SOURCE_TARGET && record_writes(record) && record->done != TIME_NEVER &&
        !record->window->is_freed)
        definedness_mark_written(record_region(record), region_bytes(record_region(record)));
}

static COLD void carry(const record_list *judged)
{
    for (int is_old = false; is_old <= true; is_old++) {
        VECTOR_EACH (record, judged) {
            if (carried.count < (is_old ? CARRIED_AGAIN_LIMIT : CARRIED_LIMIT) &&
                record->is_carried == is_old && record_has_bytes(record) &&
                record->done < TIME_AT_TARGETS_WAIT && !record->window->attachments &&
                records_add_copy(&carried, record))
                carried.items[carried.count - 1].is_carried = true;
        }
    }
}

/* Moves those of a group to `into`, or with NULL drops those of a window. */
static COLD void take_carried(const struct rma_window *rma, const struct window_group *group,
                              record_list *into)
{
    size_t left = 0;
    VECTOR_EACH (record, &carried) {
        if (into ? record->window->group != group : record->window != rma)
            carried.items[left++] = *record;
        else if (!into || !VECTOR_PUSH(into, *record))
            record_release(record);
    }
    carried.count = left;
}

void records_forget_window(const struct rma_window *gone)
{
    take_carried(gone, NULL, NULL);
}

/* `group` is NULL for an exposure epoch. */
static void judge_and_free(record_list *arrived, struct possible_order *possible,
                           const struct window_group *group)
{
    uint32_t access_count = sweep_sort(arrived->items, arrived->count);
    VECTOR_EACH (record, arrived) {
        if (!record_has_bytes(record))
            break;
        if (record->window->attachments)
            bounds_check_arrived(record);
        else if (lifecycle.is_under_valgrind)
            mark_written(record);
    }
    struct order order = {.possible = possible};
    assertions_check_records(arrived, access_count, &order);
    if (UNLIKELY(carried.count > 0) && group) {
        take_carried(NULL, group, arrived);
        access_count = sweep_sort(arrived->items, arrived->count);
    }
    races_check_arrived(arrived->items, access_count, &order);
    if (UNLIKELY(possible->unseen & UNSEEN_LAGGING_THREADS))
        carry(arrived);
    order_finish(&order);
    possible_order_free(possible);
    records_free(arrived);
}

void records_judge_exposure(struct rma_window *rma)
{
    if (hybrid_may_lag())
        carry(&rma->delivered);
    VECTOR_EACH (record, &rma->delivered) {
        if (!record_writes(record))
            continue;
        /* MPI_Win_complete does not complete a write at its target; only this call does. */
        record->done = TIME_AT_TARGETS_WAIT;
        if (rma->exposure.assertion & MPI_MODE_NOPUT)
            assertions_report_noput(&rma->exposure_record, record);
    }
    /* What this rank did to its window while it was exposed is judged now too, unless a flag in
     * another window may have told an origin that it was over. */
    const record_list *history = &rma_window_self(rma)->history;
    size_t i =
        possible_order_is_in_use || !window_group_is_whole_job(rma->group) ? 0 : history->count;
    while (i-- > 0 && history->items[i].done > rma->exposure_record.issued)
        if (history->items[i].source != SOURCE_TARGET)
            add_own(&rma->delivered, &history->items[i]);
    judge_and_free(&rma->delivered, &(struct possible_order){.unseen = unseen_orders()}, NULL);
}

/* Sorts this rank's records into those for its own windows, and those that it sends. */
struct sorter {
    record_list own;
    struct record_writer writer;
};

static void pass_on(struct sorter *sorter, const struct rma_target *target,
                    const struct access_record *record)
{
    if (rma_target_is_self(target))
        add_own(&sorter->own, record);
    else
        records_write(&sorter->writer, record);
}

static void pass_on_history(struct sorter *sorter, struct rma_target *target, uint64_t cutoff)
{
    struct access_record *items = target->history.items;
    uint32_t left = 0;
    for (uint32_t i = 0; i < target->history.count; i++) {
        struct access_record record = items[i];
        if (record.issued <= cutoff) {
            pass_on(sorter, target, &record);
        } else {
            items[i] = items[left];
            items[left++] = record;
        }
    }
    rma_history_truncate(target, left);
}

/* What is still under way is sent as never ending, and again once it has ended. */
static void pass_on_unfinished(struct sorter *sorter, const struct rma_target *target)
{
    const struct rma_window *rma = target->window;
    VECTOR_EACH (record, &target->pending) {
        if (record->source == SOURCE_TARGET)
            pass_on(sorter, target, record);
        else if (record->window->group == rma->group)
            add_own(&sorter->own, record);
    }
    if (target->has_lock && target->epoch != EPOCH_NONE)
        pass_on(sorter, target, &target->lock);
    if (rma_target_is_self(target) && rma->exposure.opened_at)
        add_own(&sorter->own, &rma->exposure_record);
}

static void pass_on_target(struct sorter *sorter, struct rma_target *target, uint64_t cutoff)
{
    struct rma_window *rma = target->window;
    struct byte_buffer *chunks = sorter->writer.into;
    size_t begin = chunk_begin(chunks, target->rank);
    sorter->writer =
        (struct record_writer){chunks, rma_window_world_rank(rma, target->rank), .last = {0}};
    if (!rma_target_is_self(target))
        records_write_gaps(&sorter->writer, target);
    pass_on_history(sorter, target, cutoff);
    /* Another thread may be between a real synchronisation and our record of it. */
    if (cutoff == TIME_NEVER)
        pass_on_unfinished(sorter, target);
    chunk_end(chunks, begin);
    if (rma->history_count == 0)
        rma_history_restart(rma);
}

static void read_arrived(const struct byte_buffer *chunks, record_list *records)
{
    size_t own_count = records->count;
    CHUNK_EACH (chunk, chunks->bytes, chunks->size)
        if (!records_read(chunk->bytes, chunk->size, records))
            rank_note_limit(RULES(RULE_RMA_RACE), "rma-race",
                            "history was dropped: too many accesses reached one rank");
    for (size_t i = own_count; i < records->count; i++)
        if (records->items[i].window->has_lost_own_history)
            rma_history_note_dropped();
}

bool records_exchange(struct call *call, struct window_group *group, uint64_t key, uint64_t cutoff)
{
    struct byte_buffer chunks = {0};
    struct sorter sorter = {.writer.into = &chunks};
    lock_acquire(&order_lock);
    loads_stores_collect();
    /* Accesses that are done must not be sent twice: the possible order that explains them may be
     * forgotten in between. */
    for (struct rma_target *target = rma_active_targets; target; target = target->next_active)
        if (target->done_count > 0)
            races_check_and_retire(target);
    for (struct rma_target *target = rma_active_targets; target; target = target->next_active)
        if (target->window->group == group)
            pass_on_target(&sorter, target, cutoff);
    struct possible_order possible = {.unseen = unseen_orders() |
                                                (hybrid_may_lag() ? UNSEEN_LAGGING_THREADS : 0)};
    possible_order_add_own(&possible,
                           group->has_other_windows ? window_group_outside(group) : ANY_MESSAGE);
    group->exchange_count++;
    lock_release(&order_lock);

    routing_run(call, group->peers, key, &chunks, &possible);

    lock_acquire(&order_lock);
    read_arrived(&chunks, &sorter.own);
    judge_and_free(&sorter.own, &possible, group);
    for (struct rma_target *target = rma_active_targets; target; target = target->next_active) {
        struct rma_window *rma = target->window;
        if (rma->group != group)
            continue;
        rma->has_lost_own_history = false;
        /* With other threads at work, accesses to detached memory may still be on their way. */
        if (rma->attachments && cutoff == TIME_NEVER)
            rma->attachments->detached.count = 0;
    }
    rma_targets_drop_idle();
    lock_release(&order_lock);
    byte_buffer_free(&chunks);
    return !(possible.unseen & UNSEEN_LAGGING_THREADS);
}

void records_exchange_after(struct call *call)
{
    const struct peer_group *peers = collective_sync_is_of(call) ? call_group(call) : NULL;
    if (!peers || !call_is_barrier(call))
        return;
    const struct collective_sync sync = collective_sync;
    bool has_threads = sync.summary.threaded_count > 0, covers_all = true;
    lock_acquire(&order_lock);
    /* No group goes away meanwhile, since one that other threads may use is never freed. */
    for (struct window_group *group = window_groups; group; group = group->next) {
        if (!sync_summary_covers(&sync.summary, peers, group)) {
            covers_all = false;
        } else if (sync.summary.groups_with_records & window_group_bit(group)) {
            lock_release(&order_lock);
            covers_all &= records_exchange(call, group, hash_pair(peers->id, group->id),
                                           has_threads ? sync.entered_at : TIME_NEVER);
            lock_acquire(&order_lock);
        }
    }
    /* Nothing that is still to be judged can depend on possible order from before this call. */
    if (covers_all && !has_threads) {
        possible_forget();
        unseen_forget();
    }
    lock_release(&order_lock);
}
