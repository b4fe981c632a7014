#include "checks/rma/rma.h"

#include "base/macros.h"
#include "checks/rma/accesses.h"
#include "checks/rma/bounds.h"
#include "checks/rma/epochs.h"
#include "checks/rma/groups.h"
#include "checks/rma/loads_stores.h"
#include "checks/rma/loans.h"
#include "checks/rma/locks.h"
#include "checks/rma/races/judgement.h"
#include "checks/rma/signatures.h"
#include "checks/rma/windows.h"
#include "state/rma/foreign_locks.h"
#include "state/rma/order/clock.h"
#include "state/rma/order/signals.h"
#include "state/rma/order/unseen.h"
#include "state/rma/records/history.h"
#include "state/rma/records/pending.h"

#include <string.h>

/* The access that this thread is in. */
static _Thread_local struct {
    uint64_t issued;
    struct landing landing;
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
    begun.landing.is_known = false;
    if (LIKELY(is_sound))
        landing_find(&begun.landing, access, rma);
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    epochs_check_access(access, rma);
    begun.issued = timeline_tick();
    accesses_announce(access, rma, &begun.landing);
    lock_release(&rma_lock);
    if (access->kind == RMA_GET)
        loans_prepare_get(access);
    if (!is_sound)
        return;
    signatures_check_access(access);
    if (UNLIKELY(!begun.landing.is_inside) && !call->is_faulted)
        bounds_check_access(access, rma);
    loans_check_overlap(access);
}

void rma_after_access(struct rma_access *access)
{
    struct rma_window *rma = window_with_rank(access->window, access->target_rank);
    if (!rma || access->call.result != MPI_SUCCESS || access->call.is_unsound)
        return;
    lock_acquire(&rma_lock);
    accesses_record(access, rma, &begun.landing, begun.issued);
    lock_release(&rma_lock);
}

static struct rma_window *window_of_sync(const struct window_sync *sync)
{
    return window_with_rank(sync->window, sync->has_rank ? sync->rank : 0);
}

static int rank_of_sync(const struct window_sync *sync)
{
    return sync->has_rank ? sync->rank : ALL_TARGETS;
}

static bool completes_accesses(enum sync_kind kind)
{
    return kind != SYNC_POST && kind != SYNC_START && kind != SYNC_WAIT && kind != SYNC_TEST &&
           kind != SYNC_LOCK && kind != SYNC_LOCK_ALL && kind != SYNC_MEMORY;
}

void rma_before_sync(struct window_sync *sync)
{
    struct rma_window *rma = window_of_sync(sync);
    if (!rma)
        return;
    enum sync_kind kind = sync->kind;
    lock_acquire(&rma_lock);
    rma->has_synced_memory |= kind == SYNC_MEMORY;
    timeline_prepare_event();
    epochs_check_sync(sync, rma);
    if (completes_accesses(kind))
        loans_check_gets(&sync->call, rma, rank_of_sync(sync));
    if (kind == SYNC_UNLOCK || kind == SYNC_UNLOCK_ALL)
        locks_hand_over(rma, rank_of_sync(sync));
    lock_release(&rma_lock);

    if (kind == SYNC_POST || kind == SYNC_START)
        groups_prepare(sync, rma);
    else if (kind == SYNC_WAIT)
        groups_await_completes(sync, rma);
    else if ((kind == SYNC_LOCK || kind == SYNC_LOCK_ALL) && !sync->call.is_faulted)
        locks_await(sync, rma, rank_of_sync(sync));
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
    /* The other ranks know this rank's time as of its arrival. */
    const struct meeting *meeting = meeting_of(&sync->call);
    lock_acquire(&rma_lock);
    accesses_complete_all(&sync->call, rma, COMPLETE_AT_TARGET,
                          meeting ? meeting->arrived_at : timeline.now);
    /* It goes into the history only now, so as to be judged with its epoch's accesses. */
    if (rma->noput_record.view)
        rma_history_add(rma_window_self(rma), &rma->noput_record);
    rma->noput_record.view = NULL;
    note_closed(&sync->call, rma);
    rma->fence_at = rma->closed_at;
    rma->fence_work_at = NULL;
    rma->fence_is_open = !(sync->assertion & MPI_MODE_NOSUCCEED);
    rma->fence_count++;
    lock_release(&rma_lock);

    if (!rma->circle)
        return;
    judgement_after_meeting(&sync->call);
    if (sync->assertion & MPI_MODE_NOPUT) {
        lock_acquire(&rma_lock);
        rma->noput_record = record_begin(rma, RECORD_NOPUT_FENCE, &sync->call);
        lock_release(&rma_lock);
    }
}

static void after_flush(struct window_sync *sync, struct rma_window *rma)
{
    bool is_local = sync->kind == SYNC_FLUSH_LOCAL || sync->kind == SYNC_FLUSH_LOCAL_ALL;
    enum completeness completeness = is_local ? COMPLETE_LOCALLY : COMPLETE_AT_TARGET;
    lock_acquire(&rma_lock);
    uint64_t now = timeline_tick();
    unseen_note_idle_call(sync->call.return_address, now);
    if (!sync->has_rank)
        accesses_complete_all(&sync->call, rma, completeness, now);
    else if (rma->targets[sync->rank])
        accesses_complete(&sync->call, rma->targets[sync->rank], completeness, now);
    lock_release(&rma_lock);
}

static void after_unlock(struct window_sync *sync, struct rma_window *rma)
{
    lock_acquire(&rma_lock);
    bool was_announced = locks_close(&sync->call, rma, rank_of_sync(sync));
    note_closed(&sync->call, rma);
    lock_release(&rma_lock);
    if (was_announced)
        foreign_locks_announce_freed(rma, rank_of_sync(sync));
}

/* A lock of MPI_PROC_NULL covers nothing, but is an epoch to flush in. */
static COLD void count_null_lock(const struct window_sync *sync, struct rma_window *rma)
{
    if (!rma || sync->rank != MPI_PROC_NULL)
        return;
    lock_acquire(&rma_lock);
    if (sync->kind == SYNC_LOCK)
        rma->null_lock_count++;
    else if (sync->kind == SYNC_UNLOCK && rma->null_lock_count > 0)
        rma->null_lock_count--;
    lock_release(&rma_lock);
}

void rma_after_sync(struct window_sync *sync)
{
    if (UNLIKELY(sync->call.result != MPI_SUCCESS))
        return;
    struct rma_window *rma = window_of_sync(sync);
    if (UNLIKELY(!rma)) {
        count_null_lock(sync, sync->window->rma);
        return;
    }
    switch (sync->kind) {
    case SYNC_FENCE:
        after_fence(sync, rma);
        break;
    case SYNC_POST:
        groups_posted(sync, rma);
        break;
    case SYNC_START:
        groups_started(sync, rma);
        break;
    case SYNC_COMPLETE:
        groups_completed(sync, rma);
        lock_acquire(&rma_lock);
        note_closed(&sync->call, rma);
        lock_release(&rma_lock);
        break;
    case SYNC_WAIT:
    case SYNC_TEST:
        if (sync->kind == SYNC_WAIT || (sync->flag && *sync->flag))
            groups_waited(sync, rma);
        break;
    case SYNC_LOCK:
    case SYNC_LOCK_ALL:
        lock_acquire(&rma_lock);
        locks_open(sync, rma, rank_of_sync(sync));
        lock_release(&rma_lock);
        break;
    case SYNC_UNLOCK:
    case SYNC_UNLOCK_ALL:
        after_unlock(sync, rma);
        break;
    case SYNC_FLUSH:
    case SYNC_FLUSH_ALL:
    case SYNC_FLUSH_LOCAL:
    case SYNC_FLUSH_LOCAL_ALL:
        after_flush(sync, rma);
        break;
    case SYNC_MEMORY:
        lock_acquire(&rma_lock);
        unseen_note_idle_call(sync->call.return_address, timeline_tick());
        signal_memory_synced(rma);
        rma->stored_at = NULL;
        lock_release(&rma_lock);
        break;
    }
}

void rma_after_collective(struct collective *collective)
{
    judgement_after_meeting(&collective->call);
}

void rma_before_general(struct general *general)
{
    const struct function *function = general->call.function;
    struct rma_window *rma = general->window ? general->window->rma : NULL;
    if (!(function->flags & FUNCTION_COLLECTIVE)) {
        if (rma && rma->attachments && !general->call.is_faulted)
            windows_check_attachment(general, rma);
        else if (function->id == FN_Pready || function->id == FN_Pready_range ||
                 function->id == FN_Pready_list)
            clock_note_partition_ready(&general->call);
    } else if (function->subject == OBJECT_WIN && general_has(general, ARG_info)) {
        windows_read_hints(general);
    } else if (rma && call_is(&general->call, FN_Win_free)) {
        windows_before_free(&general->call, rma);
    }
}

void rma_after_general(struct general *general)
{
    if (general->call.result != MPI_SUCCESS)
        return;
    if (general->created && general->created->kind == OBJECT_WIN) {
        windows_created(general, (struct window *)general->created);
        return;
    }
    struct rma_window *rma = general->window ? general->window->rma : NULL;
    if (!rma) {
        if (call_is(&general->call, FN_Parrived))
            clock_note_partition_arrived(&general->call);
    } else if (call_is(&general->call, FN_Win_free)) {
        windows_freed(&general->call, rma);
    } else if (call_is(&general->call, FN_Win_attach)) {
        windows_attached(general, rma);
    } else if (call_is(&general->call, FN_Win_detach)) {
        windows_detached(general, rma);
    } else if (call_is(&general->call, FN_Win_set_info)) {
        windows_set_info(rma);
    } else if (call_is(&general->call, FN_Win_shared_query)) {
        windows_queried(rma);
    }
}

void rma_pending_begins(const struct pending_buffer *pending_buffer)
{
    if (UNLIKELY(loads_stores_are_watched))
        loads_stores_pending_begins(pending_buffer);
}

void rma_request_completed(struct call *call, struct request *request)
{
    const struct transfer *transfer = request->is_persistent ? request_transfer(request) : NULL;
    if (UNLIKELY(transfer && transfer->is_partitioned && transfer->receive_mode != RECEIVE_NONE))
        clock_note_partition_arrived(call);
    struct rma_operation *operation = request->rma;
    if (!operation)
        return;
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    if (operation->target)
        pending_complete_call(operation->target, operation->issued, operation->first_record);
    operation->is_orphan = true;
    operation_end(call, operation);
    request->rma = NULL;
    lock_release(&rma_lock);
}

/* The buffers of a request that was freed stay lent until a flush. */
static void request_destroyed(struct request *request)
{
    lock_acquire(&rma_lock);
    request->rma->is_orphan = true;
    if (!request->rma->target)
        operation_end(NULL, request->rma);
    request->rma = NULL;
    lock_release(&rma_lock);
}

void rma_object_destroyed(struct object *object)
{
    if (object->kind == OBJECT_REQUEST && ((struct request *)object)->rma)
        request_destroyed((struct request *)object);
    else if (object->kind == OBJECT_WIN && ((struct window *)object)->rma)
        windows_forget(((struct window *)object)->rma);
}

void rma_finalize(struct call *call)
{
    windows_finalize(call);
}
