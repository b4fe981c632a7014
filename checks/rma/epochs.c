#include "checks/report.h"
#include "checks/rma/checks.h"

enum { UNFINISHED_SITES_MAX = 16 };

/* An epoch that a call has no business in. */
struct open_epoch {
    const char *opener, *closer;
    const struct stack *opened_at; /* NULL if there is none */
    const struct rma_window *rma;
};

static struct open_epoch open_lock_on(const struct rma_window *rma, int rank)
{
    const struct access_record *lock = rma_window_lock(rma, rank);
    const struct stack *stack = lock ? lock->stack : NULL;
    return rank == ALL_TARGETS
               ? (struct open_epoch){"MPI_Win_lock_all", "MPI_Win_unlock_all", stack, rma}
               : (struct open_epoch){"MPI_Win_lock", "MPI_Win_unlock", stack, rma};
}

/* The lock that covers `rank`; for ALL_TARGETS, any lock. */
static struct open_epoch open_lock(const struct rma_window *rma, int rank)
{
    if (rma->lock_count == 0 || rma_window_lock(rma, ALL_TARGETS))
        return open_lock_on(rma, ALL_TARGETS);
    for (const struct rma_target *target = rma->known_targets; target && rank == ALL_TARGETS;
         target = target->next)
        if (epoch_is_passive(target->epoch))
            rank = target->rank;
    return open_lock_on(rma, rank);
}

static struct open_epoch open_start(const struct rma_window *rma)
{
    return (struct open_epoch){"MPI_Win_start", "MPI_Win_complete", rma->access.opened_at, rma};
}

static struct open_epoch open_post(const struct rma_window *rma)
{
    return (struct open_epoch){"MPI_Win_post", "MPI_Win_wait", rma->exposure.opened_at, rma};
}

static struct open_epoch open_access(const struct rma_window *rma)
{
    return rma->access.opened_at ? open_start(rma) : open_lock(rma, ALL_TARGETS);
}

/* The accesses of an epoch that was left open race with later ones, and keep their buffers. */
static void explain_unfinished(struct finding *finding, const struct rma_window *rma)
{
    const struct stack *seen[UNFINISHED_SITES_MAX];
    size_t count = 0;
    for (const struct rma_target *target = rma->known_targets; target; target = target->next) {
        VECTOR_EACH (record, &target->pending) {
            size_t index = 0;
            while (index < count && seen[index] != record->stack)
                index++;
            if (index == count && count < LENGTH_OF(seen))
                finding_clue(finding, CLUE_EXPLAINS, CLUE_UNFINISHED,
                             seen[count++] = record->stack);
        }
    }
}

/* Returns true, as do the forbid_ functions if they find something. */
static COLD bool report_open(struct call *call, struct open_epoch open, const char *headline)
{
    struct finding *finding = call_finding(call, RULE_RMA_EPOCH);
    if (!finding)
        return true;
    finding_message(finding, "%s %s", call->function->name, headline);
    finding_related(finding, "epoch opened here", THIS_RANK, open.opened_at);
    finding_help(finding, "call %s first", open.closer);
    explain_unfinished(finding, open.rma);
    finding_emit(finding);
    return true;
}

static bool forbid(struct call *call, struct open_epoch open)
{
    return UNLIKELY(open.opened_at) &&
           report_open(
               call, open,
               phrase_of("is called while the epoch that %s opened is still open", open.opener)
                   .text);
}

static bool forbid_locked_and_exposed(struct call *call, struct open_epoch open)
{
    return UNLIKELY(open.opened_at) &&
           report_open(call, open, "makes this rank's window locked and exposed at once");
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
    explain_unfinished(finding, rma);
    finding_emit(finding);
}

static bool forbid_fence_work(struct call *call, const struct rma_window *rma)
{
    if (UNLIKELY(rma->fence_work_at))
        report_fence_work(call, rma);
    return rma->fence_work_at;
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
        finding_related(finding, "window created here", THIS_RANK, rma->window->object.created_at);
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
        bool was_faulted = access->call.has_error;
        report_missing(&access->call, rma, ANY_LOCK, ALL_TARGETS);
        access->call.has_error = was_faulted;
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

void epochs_check_fence(struct window_sync *sync, const struct rma_window *rma)
{
    struct call *call = &sync->call;
    bool has_other_epoch = rma->access.opened_at || rma->lock_count > 0 || rma->exposure.opened_at;
    if (UNLIKELY(has_other_epoch) &&
        (forbid(call, open_access(rma)) || forbid(call, open_post(rma))))
        return;
    if (sync->assertion & MPI_MODE_NOPRECEDE && rma->fence_work_at)
        report_false(call, "MPI_MODE_NOPRECEDE", "it has to complete accesses of this rank",
                     "access issued here", rma->fence_work_at);
    else
        check_nostore(sync, rma);
}

static void check_post(struct window_sync *sync, const struct rma_window *rma)
{
    struct call *call = &sync->call;
    if (!forbid(call, open_post(rma)) && !forbid_fence_work(call, rma) &&
        !forbid_locked_and_exposed(call, open_lock(rma, rma->window->rank)))
        check_nostore(sync, rma);
}

/* `rank` may be ALL_TARGETS. */
static void check_lock(struct call *call, const struct rma_window *rma, int rank)
{
    static const char HELP[] =
        "leave out the hint, or synchronise with MPI_Win_fence or MPI_Win_start";
    bool locks_self = rank == ALL_TARGETS || rank == rma->window->rank;
    if (forbid(call, open_start(rma)) || forbid(call, open_lock(rma, rank)) ||
        forbid_fence_work(call, rma) ||
        (locks_self && forbid_locked_and_exposed(call, open_post(rma))))
        return;
    if (rma->hints.no_locks && (locks_self || rma->no_rank_locks))
        call_report(call, RULE_RMA_EPOCH,
                    &(struct finding_parts){.object = &rma->window->object, .help = HELP},
                    "locks a window that was made with the hint no_locks=true");
}

static COLD void report_not_exposed(struct call *call)
{
    static const char HELP[] = "call MPI_Win_post first; MPI_Win_wait, and an MPI_Win_test that "
                               "returns true, each close the epoch";
    call_report(call, RULE_RMA_EPOCH, &(struct finding_parts){.help = HELP},
                "is called with no exposure epoch open");
}

void epochs_check_flush(struct window_sync *sync, const struct rma_window *rma)
{
    bool is_locked = sync->has_rank
                         ? rma_window_lock(rma, ALL_TARGETS) || rma_window_lock(rma, sync->rank)
                         : rma->lock_count > 0 || rma->null_lock_count > 0;
    if (UNLIKELY(!is_locked))
        report_missing(&sync->call, rma, ANY_LOCK, sync->has_rank ? sync->rank : ALL_TARGETS);
}

void epochs_check_sync(struct window_sync *sync, const struct rma_window *rma)
{
    struct call *call = &sync->call;
    int rank = sync->has_rank ? sync->rank : ALL_TARGETS;
    switch (sync->kind) {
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
        check_lock(call, rma, rank);
        break;
    case SYNC_UNLOCK:
    case SYNC_UNLOCK_ALL:
        if (!rma_window_lock(rma, rank))
            report_missing(call, rma, open_lock_on(rma, rank).opener, rank);
        break;
    default:
        break;
    }
}

void epochs_check_end(struct call *call, const struct rma_window *rma)
{
    if (!forbid(call, open_access(rma)) && !forbid(call, open_post(rma)))
        forbid_fence_work(call, rma);
}
