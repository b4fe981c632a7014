/* Post, start, complete and wait. At level full each post sends a message to its origins, and each
 * complete to its targets, with the sender's clock and its records of the epoch. MPI_Win_start and
 * MPI_Win_wait are held back until those have come, which is a wait that deadlock proofs see. */
#include "checks/rma/checks.h"
#include "checks/rma/races/exchange.h"
#include "checks/wait.h"
#include "interpose/windows/steps.h"
#include "state/rma/records/pending.h"
#include "state/rma/records/transport.h"
#include "state/transport/mailbox.h"

/* Moves the epoch's accesses from the target's history into a message. */
static void write_epoch(struct record_writer *writer, struct rma_target *target)
{
    struct access_record *items = target->history.items;
    uint32_t left = target->history_before_complete;
    for (uint32_t i = left; i < target->history.count; i++) {
        struct access_record record = items[i];
        if (record.epoch != EPOCH_START) {
            items[i] = items[left];
            items[left++] = record;
            continue;
        }
        record.low -= rma_target_base(target);
        record.high -= rma_target_base(target);
        records_write(writer, &record);
    }
    rma_history_truncate(target, left);
}

/* `kind` is SYNC_POST or SYNC_COMPLETE, here and in the next two functions. The keys of the
 * window's collectives are made from their counts, and so from small numbers. */
static uint64_t key_of(const struct rma_window *rma, enum sync_kind kind)
{
    return hash_pair(rma->id, ~(uint64_t)kind);
}

static void send_to_group(struct rma_window *rma, enum sync_kind kind, const rank_list *ranks)
{
    struct byte_buffer message = {0};
    for (size_t i = 0; rma->group && i < ranks->count; i++) {
        int rank = ranks->items[i];
        struct record_writer writer = {&message, rma_window_world_rank(rma, rank), .last = {0}};
        message.size = 0;
        lock_acquire(&order_lock);
        order_write(&message, &order_process);
        if (kind == SYNC_POST)
            records_write(&writer, &rma->exposure_record);
        else if (rma->targets[rank])
            write_epoch(&writer, rma->targets[rank]);
        lock_release(&order_lock);
        mailbox_send(writer.world_rank, key_of(rma, kind), message.bytes, message.size);
    }
    byte_buffer_free(&message);
}

/* Adds the messages' records to `records`, and their clocks to `clock`. */
static void await_group(struct call *call, struct rma_window *rma, enum sync_kind kind,
                        record_list *records, struct clock **clock)
{
    struct group_epoch *epoch = kind == SYNC_POST ? &rma->access : &rma->exposure;
    if (!rma->group || epoch->has_heard)
        return;
    epoch->has_heard = true;
    VECTOR_EACH (rank, &epoch->ranks) {
        struct byte_buffer message =
            mailbox_await(call, rma_window_world_rank(rma, *rank), key_of(rma, kind),
                          kind == SYNC_POST ? "to call MPI_Win_post" : "to call MPI_Win_complete");
        lock_acquire(&order_lock);
        clock_join(clock, order_find_clock(message.bytes, message.size));
        if (!records_read(message.bytes, message.size, records))
            rma_history_note_dropped();
        lock_release(&order_lock);
        byte_buffer_free(&message);
    }
}

static void acquire_and_clear(struct clock **clock)
{
    has_heard_from_others = true;
    order_acquire(&order_process, clock_runs(*clock));
    clock_release(*clock);
    *clock = NULL;
}

static void await_posts(struct window_sync *sync, struct rma_window *rma)
{
    if (!rma->group || rma->access.has_heard)
        return;
    record_list posts = {0};
    struct clock *clock = NULL;
    await_group(&sync->call, rma, SYNC_POST, &posts, &clock);
    step_begin();
    for (size_t i = 0; i < posts.count && !sync->call.has_error; i++)
        assertions_check_post(sync, &posts.items[i]);
    acquire_and_clear(&clock);
    records_free(&posts);
    step_end();
}

void active_target_prepare(struct window_sync *sync, struct rma_window *rma)
{
    struct group_epoch *epoch = sync->kind == SYNC_POST ? &rma->exposure : &rma->access;
    if (epoch->opened_at)
        return;
    epoch->ranks.count = 0;
    epoch->has_heard = false;
    if (!sync->call.is_unsound)
        ranks_in_window(sync->group, sync->win, &epoch->ranks);
    if (sync->kind == SYNC_START && !sync->call.has_error)
        await_posts(sync, rma);
}

void active_target_posted(struct window_sync *sync, struct rma_window *rma)
{
    if (rma->exposure.opened_at)
        return;
    step_begin();
    if (rma->group)
        order_mark(&order_process);
    rma->exposure_record = record_begin(rma, RECORD_EXPOSURE, &sync->call);
    rma->exposure_record.is_nocheck = sync->assertion & MPI_MODE_NOCHECK;
    rma->exposure.opened_at = rma->exposure_record.stack;
    rma->exposure.assertion = sync->assertion;
    rma_target_activate(rma_window_self(rma));
    rma->stored_at = NULL;
    step_end();
    send_to_group(rma, SYNC_POST, &rma->exposure.ranks);
}

void active_target_started(struct window_sync *sync, struct rma_window *rma)
{
    if (rma->access.opened_at)
        return;
    await_posts(sync, rma);
    lock_acquire(&order_lock);
    rma->access.opened_at = call_stack(&sync->call);
    rma->fence_is_open = false;
    VECTOR_EACH (rank, &rma->access.ranks) {
        struct rma_target *target = rma_target(rma, *rank);
        if (target && target->epoch == EPOCH_NONE)
            target->epoch = EPOCH_START;
    }
    lock_release(&order_lock);
}

void active_target_completed(struct window_sync *sync, struct rma_window *rma)
{
    if (!rma->access.opened_at)
        return;
    step_begin();
    VECTOR_EACH (rank, &rma->access.ranks) {
        struct rma_target *target = rma->targets[*rank];
        if (target && target->epoch == EPOCH_START) {
            target->epoch = EPOCH_NONE;
            target->history_before_complete = target->history.count;
        }
    }
    accesses_complete(&sync->call, rma, ALL_TARGETS, COMPLETE_AT_TARGET,
                      order_event(&order_process));
    rma->access.opened_at = NULL;
    step_end();
    send_to_group(rma, SYNC_COMPLETE, &rma->access.ranks);
}

void active_target_await_completes(struct window_sync *sync, struct rma_window *rma)
{
    if (rma->exposure.opened_at)
        await_group(&sync->call, rma, SYNC_COMPLETE, &rma->delivered, &rma->delivered_clock);
}

void active_target_waited(struct window_sync *sync, struct rma_window *rma)
{
    if (!rma->exposure.opened_at)
        return;
    active_target_await_completes(sync, rma);
    step_begin();
    if (rma->group) {
        records_judge_exposure(rma);
        acquire_and_clear(&rma->delivered_clock);
    }
    rma->exposure_record.done = order_event(&order_process);
    rma_history_add(rma_window_self(rma), &rma->exposure_record);
    rma->exposure_record.clock = NULL;
    rma->exposure.opened_at = rma->stored_at = NULL;
    step_end();
}
