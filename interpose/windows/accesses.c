/* Follows an access from its start to its completion. */
#include "checks/rma/races/races.h"
#include "interpose/windows/steps.h"
#include "report/rank.h"
#include "state/rma/records/pending.h"

static ALWAYS_INLINE void fill(struct access_record *record, struct rma_access *access,
                               struct rma_window *rma, enum epoch epoch, uint64_t issued)
{
    record_fill(record, rma, access->kind == RMA_GET ? RECORD_READ : RECORD_WRITE, &access->call,
                issued);
    record->epoch = epoch;
}

static NOINLINE void record_local_buffers(struct rma_access *access, struct rma_target *target,
                                          enum epoch epoch, uint64_t issued)
{
    struct access_record model;
    fill(&model, access, target->window, epoch, issued);
    local_buffers_of_access(access, target, &model);
    record_release(&model);
}

static void record_target(struct rma_access *access, struct rma_target *target,
                          const struct target_range *range, enum epoch epoch, uint64_t issued)
{
    struct access_record *record = pending_next(target);
    if (!record)
        return;
    fill(record, access, target->window, epoch, issued);
    int64_t base = rma_target_base(target);
    record->low = base + range->low;
    record->high = base + range->high;
    if (access->kind >= RMA_ACCUMULATE) {
        record->kind = RECORD_ATOMIC;
        record->op = atomic_op_of(access);
        record->fetches = access->kind != RMA_ACCUMULATE;
    }
    if (record->kind == RECORD_ATOMIC ||
        !region_is_run((struct region){NULL, range->count, access->target.type})) {
        record->type = access->target.type;
        record->count = range->count;
        datatype_retain(record->type);
    }
    pending_add_next(target, call_is_blocking(&access->call));
}

static COLD void make_room(struct rma_window *rma)
{
    for (struct rma_target *target = rma->busy_targets; target; target = target->next_busy)
        races_check_and_retire(target);
    if (rma->pending_count < PENDING_LIMIT / 2)
        return;
    /* Taking them for complete can only hide races. */
    rank_note_limit(RULES(RULE_RMA_RACE), "rma-race",
                    "history was dropped: more than 16384 accesses to one window "
                    "were under way at once");
    uint64_t now = order_event(&order_process);
    for (struct rma_target *target = rma->busy_targets; target; target = target->next_busy) {
        pending_complete(target, now);
        pending_retire(target);
    }
}

/* Under MPI_Win_lock_all, only the ranks that are accessed are told of the lock. */
static NOINLINE void share_lock(struct rma_target *target)
{
    struct rma_window *rma = target->window;
    target->lock = rma->targets[ALL_TARGETS]->lock;
    target->has_lock = true;
    record_retain(&target->lock);
    if (target->shares_lock)
        return;
    target->shares_lock = true;
    target->next_sharing = rma->sharing_targets;
    rma->sharing_targets = target;
}

void accesses_record(struct rma_access *access, struct rma_window *rma,
                     const struct target_range *range, uint64_t issued)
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
    else if (UNLIKELY(!target->has_lock && rma_window_lock(rma, ALL_TARGETS)))
        share_lock(target);
    if (!target->is_busy) {
        target->is_busy = true;
        target->next_busy = rma->busy_targets;
        rma->busy_targets = target;
    }

    uint32_t first_record = target->pending.count;
    if (LIKELY(!call->has_error)) {
        if (UNLIKELY(local_buffers_may_be_in_window(call)))
            record_local_buffers(access, target, epoch, issued);
        if (LIKELY(range->is_known))
            record_target(access, target, range, epoch, issued);
    }
    if (call->request)
        operation_begin(access, target, issued, first_record);
    else if (call_is_blocking(call))
        origin_buffers_begin(
            access,
            &(epoch_is_passive(epoch) ? target : rma->targets[ALL_TARGETS])->origin_buffers);
}

static ALWAYS_INLINE void complete(struct call *call, struct rma_target *target,
                                   enum completeness completeness, uint64_t now)
{
    origin_buffers_end(call, &target->origin_buffers);
    while (UNLIKELY(target->operations))
        operation_end(call, target->operations);
    if (completeness == COMPLETE_AT_TARGET && target->pending.count == 1)
        pending_retire_alone(target, now);
    else if (completeness == COMPLETE_AT_TARGET)
        pending_complete(target, now);
    else
        pending_complete_locally(target, now);
    if (target->pending.count > 0 && target->done_count == target->pending.count)
        races_check_and_retire(target);
    records_trim(&target->pending);
}

static NOINLINE void complete_busy(struct call *call, struct rma_window *rma,
                                   enum completeness completeness, uint64_t now)
{
    for (struct rma_target **link = &rma->busy_targets; *link;) {
        struct rma_target *target = *link;
        complete(call, target, completeness, now);
        target->is_busy = target->pending.count > 0;
        if (target->is_busy)
            link = &target->next_busy;
        else
            *link = target->next_busy;
    }
}

void accesses_complete(struct call *call, struct rma_window *rma, int rank,
                       enum completeness completeness, uint64_t now)
{
    if (rma->targets[rank])
        complete(call, rma->targets[rank], completeness, now);
    if (rank == ALL_TARGETS)
        complete_busy(call, rma, completeness, now);
}
