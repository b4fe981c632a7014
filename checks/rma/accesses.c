#include "checks/rma/accesses.h"

#include "base/macros.h"
#include "checks/rma/loans.h"
#include "checks/rma/local_buffers.h"
#include "checks/rma/races/conflicts.h"
#include "checks/rma/races/races.h"
#include "report/rank.h"
#include "state/rma/order/signals.h"
#include "state/rma/records/pending.h"

void accesses_announce(const struct rma_access *access, const struct rma_window *rma,
                       const struct landing *landing)
{
    if (rma->circle && landing->is_known && access->target.access & ACCESS_WRITE &&
        epoch_is_passive(rma_window_epoch(rma, access->target_rank)))
        signal_write_starts(rma, access->target_rank, landing->low, landing->high,
                            access->kind != RMA_PUT);
}

/* Takes over the record's view. */
static void record_target(const struct rma_access *access, struct rma_target *target,
                          const struct landing *landing, struct access_record *record)
{
    int64_t base = rma_target_base(target);
    record->low = base + landing->low;
    record->high = base + landing->high;
    if (access->kind >= RMA_ACCUMULATE) {
        record->kind = RECORD_ATOMIC;
        record->op = atomic_op_of(access);
        record->fetches = access->kind != RMA_ACCUMULATE;
    }
    if (record->kind == RECORD_ATOMIC ||
        !region_is_run((struct region){NULL, landing->count, access->target.type})) {
        record->type = access->target.type;
        record->count = landing->count;
        datatype_retain(record->type);
    }
    pending_add(target, record, call_is_blocking(&access->call));
}

void accesses_note_local(struct access_record *record, const struct rma_target *owner)
{
    struct rma_window *rma = record->window;
    enum epoch epoch = rma_window_epoch(rma, owner->rank);
    record->epoch = epoch_is_passive(epoch) ? epoch : EPOCH_NONE;
    record->fence = rma->fence_count;
    if (record->kind == RECORD_WRITE && rma_target_is_self(owner))
        rma->stored_at = record->stack;
    races_check_local_access(record, owner);
}

static void retire(struct rma_target *target)
{
    races_check_pending(target);
    pending_retire(target);
}

static COLD void make_room(struct rma_window *rma)
{
    for (struct rma_target *target = rma->busy_targets; target; target = target->next_busy)
        retire(target);
    if (rma->pending_count < PENDING_LIMIT / 2)
        return;
    /* Taking them for complete can only hide races. */
    rank_note_limit(RULES(RULE_RMA_RACE), "rma-race",
                    "history was dropped: more than 16384 accesses to one window "
                    "were under way at once");
    uint64_t now = timeline_tick();
    for (struct rma_target *target = rma->busy_targets; target; target = target->next_busy) {
        pending_complete(target, now);
        pending_retire(target);
    }
}

/* Under MPI_Win_lock_all, only the ranks that are accessed are told of the lock. */
static void begin_section(struct rma_target *target)
{
    target->section = target->window->lock_all_record;
    target->has_section = true;
    record_retain(&target->section);
}

void accesses_record(struct rma_access *access, struct rma_window *rma,
                     const struct landing *landing, uint64_t issued)
{
    struct call *call = &access->call;
    enum epoch epoch = rma_window_epoch(rma, access->target_rank);
    struct rma_target *target = rma_target(rma, access->target_rank);
    if (epoch == EPOCH_NONE || !target)
        return;
    if (UNLIKELY(rma->pending_count >= PENDING_LIMIT))
        make_room(rma);
    if (epoch == EPOCH_FENCE && !rma->fence_work_at)
        rma->fence_work_at = call_stack(call);
    else if (UNLIKELY(!target->has_section && rma->lock_all_at))
        begin_section(target);
    rma_target_mark_busy(target);

    uint32_t first_record = target->pending.count;
    if (LIKELY(!call->is_faulted)) {
        struct access_record record =
            record_begin(rma, access->kind == RMA_GET ? RECORD_READ : RECORD_WRITE, call);
        record.epoch = epoch;
        record.issued = issued;
        local_buffers_of_access(access, target, &record);
        if (LIKELY(landing->is_known))
            record_target(access, target, landing, &record);
        else
            view_release(record.view);
    }
    if (call->request)
        operation_begin(access, target, issued, first_record);
    else if (call_is_blocking(call))
        loans_lend(access, epoch_is_passive(epoch) ? &target->loans : &rma->active_loans);
}

void accesses_complete(struct call *call, struct rma_target *target, enum completeness completeness,
                       uint64_t now)
{
    loans_return(call, &target->loans);
    while (UNLIKELY(target->operations))
        operation_end(call, target->operations);
    if (completeness == COMPLETE_AT_TARGET && target->pending.count == 1)
        pending_retire_alone(target, now);
    else if (completeness == COMPLETE_AT_TARGET)
        pending_complete(target, now);
    else
        pending_complete_locally(target, now);
    if (target->pending.count > 0 && pending_is_all_done(target))
        retire(target);
}

void accesses_complete_all(struct call *call, struct rma_window *rma,
                           enum completeness completeness, uint64_t now)
{
    loans_return(call, &rma->active_loans);
    for (struct rma_target **link = &rma->busy_targets; *link;) {
        struct rma_target *target = *link;
        accesses_complete(call, target, completeness, now);
        target->is_busy = target->pending.count > 0;
        if (target->is_busy)
            link = &target->next_busy;
        else
            *link = target->next_busy;
    }
}
