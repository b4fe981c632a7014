#include "checks/report.h"
#include "checks/rma/checks.h"

/* An epoch that a call has no business in. */
struct open_epoch {
    const char *opener, *closer;
    const struct stack *opened_at; /* NULL if there is none */
};

static struct open_epoch open_lock(const struct rma_window *rma)
{
    if (rma->lock_all_at)
        return (struct open_epoch){"MPI_Win_lock_all", "MPI_Win_unlock_all", rma->lock_all_at};
    const struct rma_target *locked = rma_window_locked_target(rma);
    return (struct open_epoch){"MPI_Win_lock", "MPI_Win_unlock",
                               locked ? locked->lock.stack : NULL};
}

static struct open_epoch open_start(const struct rma_window *rma)
{
    return (struct open_epoch){"MPI_Win_start", "MPI_Win_complete", rma->access.opened_at};
}

static struct open_epoch open_post(const struct rma_window *rma)
{
    return (struct open_epoch){"MPI_Win_post", "MPI_Win_wait", rma->exposure.opened_at};
}

static struct open_epoch open_access(const struct rma_window *rma)
{
    return rma->access.opened_at ? open_start(rma) : open_lock(rma);
}

static COLD void report_inside(struct call *call, struct open_epoch open)
{
    struct finding *finding = call_finding(call, RULE_RMA_EPOCH);
    if (!finding)
        return;
    finding_message(finding, "%s is called while the epoch that %s opened is still open",
                    call->function->name, open.opener);
    finding_related(finding, "epoch opened here", THIS_RANK, open.opened_at);
    finding_help(finding, "call %s first", open.closer);
    finding_emit(finding);
}

static bool forbid(struct call *call, struct open_epoch open)
{
    if (LIKELY(!open.opened_at))
        return false;
    report_inside(call, open);
    return true;
}

static COLD void report_fence_work(struct call *call, const struct rma_window *rma)
{
    struct finding *finding = call_finding(call, RULE_RMA_EPOCH);
    if (!finding)
        return;
    finding_message(finding, "%s is called while accesses of a fence epoch are still open",
                    call->function->name);
    finding_related(finding, "access issued here", THIS_RANK, rma->fence_work_at);
    finding_related(finding, "epoch opened here", THIS_RANK, rma->fence_at);
    finding_help(finding, "complete them with MPI_Win_fence first");
    finding_emit(finding);
}

static bool forbid_fence_work(struct call *call, const struct rma_window *rma)
{
    if (LIKELY(!rma->fence_work_at))
        return false;
    report_fence_work(call, rma);
    return true;
}

/* Says which epoch is open instead of the one that the call needs. */
static void describe_state(struct finding *finding, const struct rma_window *rma)
{
    struct open_epoch open = open_access(rma);
    if (open.opened_at) {
        finding_detail(finding, "the open epoch is that of %s", open.opener);
        finding_related(finding, "epoch opened here", THIS_RANK, open.opened_at);
    } else if (rma->fence_is_open) {
        finding_detail(finding, "the open epoch is that of MPI_Win_fence");
        finding_related(finding, "epoch opened here", THIS_RANK, rma->fence_at);
    } else if (rma->closer) {
        finding_detail(finding, "the last epoch was closed by %s%s", rma->closer->name,
                       rma->closed_at == rma->fence_at ? " with MPI_MODE_NOSUCCEED" : "");
        finding_related(finding, "epoch closed here", THIS_RANK, rma->closed_at);
    } else {
        finding_detail(finding, "no access epoch has been opened on this window");
    }
}

static COLD void report_no_epoch(struct rma_access *access, const struct rma_window *rma)
{
    struct finding *finding = call_finding(&access->call, RULE_RMA_EPOCH);
    if (!finding)
        return;
    const char *name = access->call.function->name;
    int rank = access->target_rank;
    if (rma->access.opened_at)
        finding_message(finding, "%s targets rank %d, which is not in the group of MPI_Win_start",
                        name, rank);
    else if (rma->lock_count > 0)
        finding_message(finding, "%s targets rank %d, which this rank has not locked", name, rank);
    else
        finding_message(finding, "%s accesses %s with no access epoch open", name,
                        rank == rma->window->rank ? "this rank's own window" : "a window");
    describe_state(finding, rma);
    finding_help(finding, "open an epoch that covers the target, with MPI_Win_fence, "
                          "MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all");
    finding_emit(finding);
}

/* `rank` may be ALL_TARGETS. */
static COLD void report_missing(struct call *call, const struct rma_window *rma, const char *needed,
                                int rank)
{
    struct finding *finding = call_finding(call, RULE_RMA_EPOCH);
    if (!finding)
        return;
    if (rank == ALL_TARGETS)
        finding_message(finding, "%s is called outside an epoch of %s", call->function->name,
                        needed);
    else
        finding_message(finding, "%s names rank %d outside an epoch of %s on that rank",
                        call->function->name, rank, needed);
    describe_state(finding, rma);
    finding_help(finding, "call it only after %s, and before that epoch is closed", needed);
    finding_emit(finding);
}

static const char ANY_LOCK[] = "MPI_Win_lock or MPI_Win_lock_all";

void epochs_check_access(struct rma_access *access, const struct rma_window *rma)
{
    enum epoch epoch = rma_window_epoch(rma, access->target_rank);
    if (UNLIKELY(epoch == EPOCH_NONE)) {
        report_no_epoch(access, rma);
    } else if (UNLIKELY(!call_is_blocking(&access->call) && !epoch_is_passive(epoch))) {
        /* Libraries carry the access out all the same, so the other checks of it go on. */
        bool was_faulted = access->call.is_faulted;
        report_missing(&access->call, rma, ANY_LOCK, ALL_TARGETS);
        access->call.is_faulted = was_faulted;
    }
}

static COLD void report_false(struct call *call, const char *assertion, const char *truth,
                              const char *label, const struct stack *witness)
{
    struct finding *finding = call_finding(call, RULE_RMA_EPOCH);
    if (!finding)
        return;
    finding_message(finding, "%s asserts %s, but %s", call->function->name, assertion, truth);
    finding_related(finding, label, THIS_RANK, witness);
    finding_help(finding, "leave out %s", assertion);
    finding_emit(finding);
}

static void check_nostore(struct window_sync *sync, const struct rma_window *rma)
{
    if (sync->assertion & MPI_MODE_NOSTORE && rma->stored_at)
        report_false(&sync->call, "MPI_MODE_NOSTORE",
                     "this rank has written to its window since the last synchronisation",
                     "written here", rma->stored_at);
}

static void check_fence(struct window_sync *sync, const struct rma_window *rma)
{
    struct call *call = &sync->call;
    if (forbid(call, open_access(rma)) || forbid(call, open_post(rma)))
        return;
    if (sync->assertion & MPI_MODE_NOPRECEDE && rma->fence_work_at)
        report_false(call, "MPI_MODE_NOPRECEDE", "it has to complete accesses of this rank",
                     "access issued here", rma->fence_work_at);
    else
        check_nostore(sync, rma);
}

static COLD void report_locked_and_exposed(struct call *call, struct open_epoch open)
{
    struct finding *finding = call_finding(call, RULE_RMA_EPOCH);
    if (!finding)
        return;
    finding_message(finding, "%s makes this rank's window locked and exposed at once",
                    call->function->name);
    finding_related(finding, "epoch opened here", THIS_RANK, open.opened_at);
    finding_help(finding, "call %s first", open.closer);
    finding_emit(finding);
}

static void check_post(struct window_sync *sync, const struct rma_window *rma)
{
    struct call *call = &sync->call;
    if (forbid(call, open_post(rma)) || forbid_fence_work(call, rma))
        return;
    const struct rma_target *self = rma_window_self(rma);
    struct open_epoch lock = open_lock(rma);
    if (!rma->lock_all_at)
        lock.opened_at = epoch_is_passive(self->epoch) ? self->lock.stack : NULL;
    if (lock.opened_at)
        report_locked_and_exposed(call, lock);
    else
        check_nostore(sync, rma);
}

static COLD void report_no_locks(struct call *call, const struct rma_window *rma)
{
    struct finding *finding = call_finding(call, RULE_RMA_EPOCH);
    if (!finding)
        return;
    finding_message(finding, "%s locks a window that was made with the hint no_locks=true",
                    call->function->name);
    finding_object_history(finding, &rma->window->object);
    finding_help(finding, "leave out the hint, or synchronise with MPI_Win_fence or MPI_Win_start");
    finding_emit(finding);
}

/* `rank` may be ALL_TARGETS. */
static void check_lock(struct call *call, const struct rma_window *rma, int rank)
{
    struct open_epoch other = open_start(rma);
    if (!other.opened_at && (rank == ALL_TARGETS || rma->lock_all_at))
        other = open_lock(rma);
    else if (!other.opened_at && rma->targets[rank] && rma->targets[rank]->epoch != EPOCH_NONE)
        other =
            (struct open_epoch){"MPI_Win_lock", "MPI_Win_unlock", rma->targets[rank]->lock.stack};
    if (forbid(call, other) || forbid_fence_work(call, rma))
        return;
    bool locks_self = rank == ALL_TARGETS || rank == rma->window->rank;
    if (locks_self && rma->exposure.opened_at)
        report_locked_and_exposed(call, open_post(rma));
    else if (rma->hints.no_locks && (locks_self || rma->no_rank_locks))
        report_no_locks(call, rma);
}

static COLD void report_not_exposed(struct call *call)
{
    struct finding *finding = call_finding(call, RULE_RMA_EPOCH);
    if (!finding)
        return;
    finding_message(finding, "%s is called with no exposure epoch open", call->function->name);
    finding_help(finding, "call MPI_Win_post first; MPI_Win_wait, and an MPI_Win_test that "
                          "returns true, each close the epoch");
    finding_emit(finding);
}

static bool is_locked_singly(const struct rma_window *rma, int rank)
{
    return rma->targets[rank] && epoch_is_passive(rma->targets[rank]->epoch);
}

void epochs_check_sync(struct window_sync *sync, const struct rma_window *rma)
{
    struct call *call = &sync->call;
    switch (sync->kind) {
    case SYNC_FENCE:
        check_fence(sync, rma);
        break;
    case SYNC_POST:
        check_post(sync, rma);
        break;
    case SYNC_START:
        if (!forbid(call, open_access(rma)))
            forbid_fence_work(call, rma);
        break;
    case SYNC_COMPLETE:
        if (!rma->access.opened_at)
            report_missing(call, rma, "MPI_Win_start", ALL_TARGETS);
        break;
    case SYNC_WAIT:
    case SYNC_TEST:
        if (!rma->exposure.opened_at)
            report_not_exposed(call);
        break;
    case SYNC_LOCK:
    case SYNC_LOCK_ALL:
        check_lock(call, rma, sync->has_rank ? sync->rank : ALL_TARGETS);
        break;
    case SYNC_UNLOCK:
        if (!is_locked_singly(rma, sync->rank))
            report_missing(call, rma, "MPI_Win_lock", sync->rank);
        break;
    case SYNC_UNLOCK_ALL:
        if (!rma->lock_all_at)
            report_missing(call, rma, "MPI_Win_lock_all", ALL_TARGETS);
        break;
    case SYNC_FLUSH:
    case SYNC_FLUSH_LOCAL:
        if (!rma->lock_all_at && !is_locked_singly(rma, sync->rank))
            report_missing(call, rma, ANY_LOCK, sync->rank);
        break;
    case SYNC_FLUSH_ALL:
    case SYNC_FLUSH_LOCAL_ALL:
        if (!rma_window_is_passive(rma) && rma->null_lock_count == 0)
            report_missing(call, rma, ANY_LOCK, ALL_TARGETS);
        break;
    case SYNC_MEMORY:
        break;
    }
}

void epochs_check_end(struct call *call, const struct rma_window *rma)
{
    if (!forbid(call, open_access(rma)) && !forbid(call, open_post(rma)))
        forbid_fence_work(call, rma);
}
