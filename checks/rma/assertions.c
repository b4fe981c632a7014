#include "checks/report.h"
#include "checks/rma/checks.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/rma/order/unseen.h"

void assertions_check_fence(struct call *call, const struct sync_summary *summary)
{
    static const char *const names[FENCE_ASSERTION_COUNT] = {"MPI_MODE_NOPRECEDE",
                                                             "MPI_MODE_NOSUCCEED"};
    for (unsigned i = 0; i < FENCE_ASSERTION_COUNT; i++) {
        int giver = summary->asserted_by[i] - 1, other = summary->omitted_by[i] - 1;
        if (LIKELY(giver != lifecycle.world_rank || other < 0) || call->has_error)
            continue;
        struct finding *finding = call_finding(call, RULE_RMA_EPOCH);
        if (!finding)
            return;
        finding_message(finding, "ranks disagree on %s in MPI_Win_fence", names[i]);
        finding_detail(finding, "rank %d asserts it, and rank %d does not", giver, other);
        finding_add_rank(finding, giver);
        finding_add_rank(finding, other);
        finding_help(finding, "if one rank of the window gives this assertion, all must");
        finding_emit(finding);
    }
}

/* The clock shows all order unless there are flags in other memory, or other ranks, to carry it. */
static bool may_have_come_first(const struct access_record *post)
{
    const struct rma_window *rma = post->window;
    return post->origin == lifecycle.world_rank ||
           stamp_precedes(record_stamp(post, post->issued), order_process.known) != PRECEDES_NOT ||
           rma_windows->next || !window_group_is_whole_job(rma->group) ||
           possible_order_is_in_use || unseen_memory_may_order(unseen_orders(), rma->window);
}

void assertions_check_post(struct window_sync *start, const struct access_record *post)
{
    bool is_nocheck = start->assertion & MPI_MODE_NOCHECK;
    if (is_nocheck == post->is_nocheck && (!is_nocheck || may_have_come_first(post)))
        return;
    struct finding *finding = call_finding(&start->call, RULE_RMA_EPOCH);
    if (!finding)
        return;
    if (is_nocheck != post->is_nocheck) {
        finding_message(finding, "MPI_Win_start and MPI_Win_post disagree on MPI_MODE_NOCHECK");
        finding_detail(finding, "only %s asserts it", is_nocheck ? "the start" : "the post");
        finding_help(finding, "give the assertion to both calls, or to neither");
    } else {
        finding_message(finding, "MPI_Win_start asserts MPI_MODE_NOCHECK, but nothing makes the "
                                 "matching MPI_Win_post come first");
        finding_help(finding, "put a message or barrier between the post and the start, or leave "
                              "out the assertion on both sides");
    }
    finding_add_rank(finding, lifecycle.world_rank);
    finding_add_rank(finding, post->origin);
    finding_related(finding, "posted here", post->origin, post->stack);
    finding_emit(finding);
    /* The start would wait for ever for a signal that such a post does not send. */
    if (post->is_nocheck && !is_nocheck)
        rank_end_job();
}

static const char *name_of(const struct access_record *record)
{
    return functions[record->function].name;
}

static struct finding *pair_finding(const struct access_record *subject, const char *label,
                                    const struct access_record *other, const char *unless)
{
    struct finding *finding =
        finding_begin_as(RULE_RMA_EPOCH, unless ? SEVERITY_WARNING : SEVERITY_ERROR,
                         name_of(subject), subject->stack);
    if (finding && unless)
        finding_detail(finding, "the epochs may overlap unless %s", unless);
    if (finding) {
        finding_add_rank(finding, subject->origin);
        finding_add_rank(finding, other->origin);
        finding_related(finding, label, other->origin, other->stack);
    }
    return finding;
}

COLD void assertions_report_noput(const struct access_record *asserter,
                                  const struct access_record *put)
{
    struct finding *finding = pair_finding(asserter, "written here", put, NULL);
    if (!finding)
        return;
    finding_message(finding, "%s asserts MPI_MODE_NOPUT, but %s updates the window in that epoch",
                    name_of(asserter), name_of(put));
    finding_detail(finding, "rank %d asserts it, and is the target of rank %d", asserter->origin,
                   put->origin);
    finding_help(finding, "leave out MPI_MODE_NOPUT");
    finding_emit(finding);
}

static COLD void report_exposed(const struct access_record *lock, const struct access_record *other,
                                const char *unless)
{
    bool is_post = other->kind == RECORD_EXPOSURE;
    struct finding *finding = pair_finding(
        lock, is_post ? "exposed here" : "accessed in the fence epoch here", other, unless);
    if (!finding)
        return;
    finding_message(finding, "a window may be locked and exposed at once");
    finding_detail(finding, "rank %d locks the window of rank %d, which %s exposes", lock->origin,
                   lifecycle.world_rank, is_post ? "MPI_Win_post" : "a fence epoch");
    finding_help(finding, "close one epoch, and synchronise the ranks, before opening the other");
    finding_emit(finding);
}

static COLD void report_nocheck(const struct access_record *asserter,
                                const struct access_record *other, const char *unless)
{
    struct finding *finding = pair_finding(asserter, "conflicting lock taken here", other, unless);
    if (!finding)
        return;
    finding_message(finding,
                    "%s asserts MPI_MODE_NOCHECK, but another rank may hold a conflicting lock",
                    name_of(asserter));
    finding_detail(finding, "ranks %d and %d lock rank %d, and nothing orders their epochs",
                   asserter->origin, other->origin, lifecycle.world_rank);
    finding_help(finding, "leave out MPI_MODE_NOCHECK");
    finding_emit(finding);
}

static void check_lock_against(struct series lock, struct series other, struct order *order)
{
    const struct access_record *a = lock.first, *b = other.first;
    bool is_exposure = b->kind == RECORD_EXPOSURE;
    struct unordered found;
    if (a->kind != RECORD_LOCK || a->origin == b->origin ||
        (!is_exposure && !a->is_nocheck && !b->is_nocheck) ||
        !order_find_unordered(lock, other, order, &found))
        return;
    if (is_exposure)
        report_exposed(found.a, found.b, found.unless);
    else if (a->is_nocheck && (!b->is_nocheck || order_blames(found.a, found.b)))
        report_nocheck(found.a, found.b, found.unless);
    else
        report_nocheck(found.b, found.a, found.unless);
}

/* For the records of one window between two fences. */
static void check_locks(struct access_record *first, struct access_record *end, struct order *order)
{
    bool has_nocheck = false;
    for (const struct access_record *record = first; record < end; record++)
        has_nocheck |= record->kind == RECORD_LOCK && record->is_nocheck;
    for (struct access_record *at = first; at < end;) {
        struct series other = series_at(at, end);
        at += other.count;
        if (other.first->kind != RECORD_EXPOSURE &&
            !(has_nocheck && other.first->epoch == EPOCH_EXCLUSIVE))
            continue;
        for (struct access_record *next = first; next < end;) {
            struct series lock = series_at(next, end);
            next += lock.count;
            check_lock_against(lock, other, order);
        }
    }
}

static bool is_same_fence_epoch(const struct access_record *a, const struct access_record *b)
{
    return a->window == b->window && a->fence == b->fence;
}

static struct access_record *fence_epoch_of(const struct access_record *access,
                                            struct access_record *first, struct access_record *end)
{
    while (first < end) {
        struct access_record *middle = first + (end - first) / 2;
        if (middle->window != access->window ? (uintptr_t)middle->window < (uintptr_t)access->window
                                             : middle->fence < access->fence)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static void check_fence_access(const struct access_record *access, struct access_record *first,
                               struct access_record *end)
{
    enum { LOOKS = 16 }; /* an epoch with more is full of locks, and one report will do */
    first = fence_epoch_of(access, first, end);
    for (unsigned i = 0; i < LOOKS && first + i < end && is_same_fence_epoch(&first[i], access);
         i++) {
        if (first[i].kind == RECORD_NOPUT_FENCE && record_writes(access))
            assertions_report_noput(&first[i], access);
        else if (first[i].kind == RECORD_LOCK && first[i].origin != access->origin)
            report_exposed(&first[i], access, NULL);
    }
}

void assertions_check_records(record_list *records, uint32_t access_count, struct order *order)
{
    if (access_count == records->count)
        return;
    struct access_record *first = records->items + access_count;
    struct access_record *end = records->items + records->count;
    for (const struct access_record *access = records->items; access < first; access++)
        if (access->epoch == EPOCH_FENCE)
            check_fence_access(access, first, end);
    while (first < end) {
        struct access_record *next = first + 1;
        while (next < end && is_same_fence_epoch(first, next))
            next++;
        check_locks(first, next, order);
        first = next;
    }
}
