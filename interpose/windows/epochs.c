/* The steps around each one-sided access and each synchronisation call. */
#include "checks/rma/checks.h"
#include "checks/rma/races/exchange.h"
#include "interpose/windows/order_steps.h"
#include "interpose/windows/steps.h"
#include "interpose/windows/windows.h"
#include "state/rma/order/sync_objects.h"
#include "state/rma/order/unseen.h"
#include "state/rma/records/pending.h"
#include "state/rma/remote_locks.h"

/* The access that this thread is in. */
static _Thread_local struct {
    uint64_t issued;
    struct target_range range;
} begun;

/* NULL if we do not follow the window, or the rank is MPI_PROC_NULL or no rank at all. */
static struct rma_window *window_with_rank(const struct window *window, int rank)
{
    return window && rank >= 0 && rank < window->size ? window->rma : NULL;
}

void rma_before_access(struct rma_access *access)
{
    struct rma_window *rma = window_with_rank(access->window, access->target_rank);
    if (!rma)
        return;
    struct call *call = &access->call;
    bool is_sound = !call->is_unsound && access->target.type;
    begun.range.is_known = false;
    if (LIKELY(is_sound))
        target_range_find(&begun.range, access, rma);
    step_begin();
    epochs_check_access(access, rma);
    begun.issued = order_event(&order_process);
    /* Another rank may act on a flag as soon as the real call has begun. */
    if (rma->group && begun.range.is_known && access->target.access & ACCESS_WRITE &&
        epoch_is_passive(rma_window_epoch(rma, access->target_rank)))
        sync_objects_write_starts(rma, access->target_rank, begun.range.low, begun.range.high,
                                  access->kind != RMA_PUT);
    step_end();
    if (access->kind == RMA_GET)
        origin_buffers_prepare_get(access);
    if (!is_sound)
        return;
    signatures_check_access(access);
    if (UNLIKELY(!begun.range.is_inside) && !call->has_error)
        bounds_check_access(access, rma);
    origin_buffers_check_overlap(access);
}

void rma_after_access(struct rma_access *access)
{
    struct rma_window *rma = window_with_rank(access->window, access->target_rank);
    if (!rma || access->call.result != MPI_SUCCESS || access->call.is_unsound)
        return;
    lock_acquire(&order_lock);
    accesses_record(access, rma, &begun.range, begun.issued);
    lock_release(&order_lock);
}

static struct rma_window *window_of_sync(const struct window_sync *sync)
{
    return window_with_rank(sync->window, sync->has_rank ? sync->rank : 0);
}

static int rank_of_sync(const struct window_sync *sync)
{
    return sync->has_rank ? sync->rank : ALL_TARGETS;
}

static bool closes_access_epoch(enum sync_kind kind)
{
    return kind == SYNC_FENCE || kind == SYNC_COMPLETE || kind == SYNC_UNLOCK ||
           kind == SYNC_UNLOCK_ALL;
}

static void before_flush(struct window_sync *sync, struct rma_window *rma)
{
    step_begin();
    epochs_check_flush(sync, rma);
    origin_buffers_check_gets(&sync->call, rma, rank_of_sync(sync));
    step_end();
}

static NOINLINE void before_other_sync(struct window_sync *sync, struct rma_window *rma)
{
    enum sync_kind kind = sync->kind;
    lock_acquire(&order_lock);
    rma->has_synced_memory |= kind == SYNC_MEMORY;
    loads_stores_collect();
    epochs_check_sync(sync, rma);
    if (closes_access_epoch(kind))
        origin_buffers_check_gets(&sync->call, rma, rank_of_sync(sync));
    if (kind == SYNC_UNLOCK || kind == SYNC_UNLOCK_ALL)
        locks_release(rma, rank_of_sync(sync));
    lock_release(&order_lock);

    if (kind == SYNC_POST || kind == SYNC_START)
        active_target_prepare(sync, rma);
    else if (kind == SYNC_WAIT)
        active_target_await_completes(sync, rma);
    else if ((kind == SYNC_LOCK || kind == SYNC_LOCK_ALL) && !sync->call.has_error)
        locks_await(sync, rma, rank_of_sync(sync));
}

void rma_before_sync(struct window_sync *sync)
{
    struct rma_window *rma = window_of_sync(sync);
    if (rma && sync_is_flush(sync))
        before_flush(sync, rma);
    else if (rma)
        before_other_sync(sync, rma);
}

/* For the message about an access that comes too late. */
static void note_closed(struct call *call, struct rma_window *rma)
{
    rma->closed_at = call_stack(call);
    rma->closer = call->function;
    rma->stored_at = NULL;
}

static void after_fence(struct window_sync *sync, struct rma_window *rma)
{
    lock_acquire(&order_lock);
    /* The other ranks know this rank's time as of its entering the fence. */
    accesses_complete(&sync->call, rma, ALL_TARGETS, COMPLETE_AT_TARGET,
                      collective_sync_is_of(&sync->call) ? collective_sync.entered_at
                                                         : order_event(&order_process));
    /* It goes into the history only now, so as to be judged with its epoch's accesses. */
    if (rma->noput_record.clock)
        rma_history_add(rma_window_self(rma), &rma->noput_record);
    rma->noput_record.clock = NULL;
    note_closed(&sync->call, rma);
    rma->fence_at = rma->closed_at;
    rma->fence_work_at = NULL;
    rma->fence_is_open = !(sync->assertion & MPI_MODE_NOSUCCEED);
    rma->fence_count++;
    lock_release(&order_lock);

    if (!rma->group)
        return;
    records_exchange_after(&sync->call);
    if (sync->assertion & MPI_MODE_NOPUT) {
        lock_acquire(&order_lock);
        rma->noput_record = record_begin(rma, RECORD_NOPUT_FENCE, &sync->call);
        lock_release(&order_lock);
    }
}

static void after_flush(struct window_sync *sync, struct rma_window *rma)
{
    lock_acquire(&order_lock);
    uint64_t now = order_event(&order_process);
    unseen_note_idle_call(sync->call.return_address, now);
    accesses_complete(&sync->call, rma, rank_of_sync(sync),
                      sync_is_local_flush(sync) ? COMPLETE_LOCALLY : COMPLETE_AT_TARGET, now);
    lock_release(&order_lock);
}

static void after_passive(struct window_sync *sync, struct rma_window *rma)
{
    enum sync_kind kind = sync->kind;
    int rank = rank_of_sync(sync);
    bool must_announce = false;
    lock_acquire(&order_lock);
    if (kind == SYNC_LOCK || kind == SYNC_LOCK_ALL) {
        locks_open(sync, rma, rank);
    } else if (kind == SYNC_UNLOCK || kind == SYNC_UNLOCK_ALL) {
        must_announce = locks_close(&sync->call, rma, rank);
        note_closed(&sync->call, rma);
    } else {
        unseen_note_idle_call(sync->call.return_address, order_event(&order_process));
        sync_objects_memory_synced(rma);
        rma->stored_at = NULL;
    }
    lock_release(&order_lock);
    if (must_announce)
        remote_locks_announce_freed(rma, rank);
}

/* A lock of MPI_PROC_NULL covers nothing, but is an epoch to flush in. */
static COLD void count_null_lock(const struct window_sync *sync, struct rma_window *rma)
{
    if (!rma || sync->rank != MPI_PROC_NULL)
        return;
    lock_acquire(&order_lock);
    if (sync->kind == SYNC_LOCK)
        rma->null_lock_count++;
    else if (sync->kind == SYNC_UNLOCK && rma->null_lock_count > 0)
        rma->null_lock_count--;
    lock_release(&order_lock);
}

static NOINLINE void after_other_sync(struct window_sync *sync, struct rma_window *rma)
{
    if (UNLIKELY(!rma)) {
        count_null_lock(sync, sync->window->rma);
    } else if (sync->kind == SYNC_FENCE) {
        after_fence(sync, rma);
    } else if (sync->kind == SYNC_POST) {
        active_target_posted(sync, rma);
    } else if (sync->kind == SYNC_START) {
        active_target_started(sync, rma);
    } else if (sync->kind == SYNC_COMPLETE) {
        active_target_completed(sync, rma);
        lock_acquire(&order_lock);
        note_closed(&sync->call, rma);
        lock_release(&order_lock);
    } else if (sync->kind != SYNC_WAIT && sync->kind != SYNC_TEST) {
        after_passive(sync, rma);
    } else if (sync->kind == SYNC_WAIT || (sync->flag && *sync->flag)) {
        active_target_waited(sync, rma);
    }
}

void rma_after_sync(struct window_sync *sync)
{
    if (UNLIKELY(sync->call.result != MPI_SUCCESS))
        return;
    struct rma_window *rma = window_of_sync(sync);
    if (rma && sync_is_flush(sync))
        after_flush(sync, rma);
    else
        after_other_sync(sync, rma);
}

void rma_after_collective(struct collective *collective)
{
    records_exchange_after(&collective->call);
}

void rma_request_completed(struct call *call, struct request *request)
{
    const struct transfer *transfer = request->is_persistent ? request_transfer(request) : NULL;
    if (UNLIKELY(transfer && transfer->is_partitioned && transfer->receive_mode != RECEIVE_NONE))
        rma_note_partition(call, true);
    struct rma_operation *operation = request->rma;
    if (!operation)
        return;
    step_begin();
    if (operation->target)
        pending_complete_call(operation->target, operation->issued, operation->first_record);
    operation->is_orphan = true;
    operation_end(call, operation);
    request->rma = NULL;
    step_end();
}
