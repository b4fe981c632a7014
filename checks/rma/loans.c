#include "checks/rma/loans.h"

#include "base/hash_mix.h"
#include "checks/lending.h"
#include "checks/memory/memory.h"
#include "checks/overlap/overlap.h"
#include "checks/overlap/rewrites.h"
#include "checks/report.h"
#include "report/rank.h"
#include "state/datatype/intersection.h"
#include "state/objects/request.h"

#include <stdlib.h>
#include <utlist.h>

enum { READ_LOAN_LIMIT = 1 << 14 };

static struct pending_buffer *resting_buffer;
static _Thread_local struct byte_watch watch_before_get;

struct overlap_search {
    struct region region;
    const struct function *function; /* of the hold that was found */
    const struct stack *stack;
    const char *parameter;
    bool is_written;
};

static bool find_overlap(struct pending_buffer *pending_buffer, void *context)
{
    struct overlap_search *search = context;
    if (pending_buffer->is_gone || !regions_intersect(pending_buffer->region, search->region, NULL))
        return true;
    pending_buffer->is_reported = true;
    *search =
        (struct overlap_search){search->region, pending_buffer->function, pending_buffer->stack,
                                pending_buffer->parameter, pending_buffer->access & ACCESS_WRITE};
    return false;
}

static COLD void report_overlap(struct call *call, const struct buffer *buffer,
                                const struct overlap_search *found)
{
    struct finding *finding = call_finding(call, RULE_BUFFER_OVERLAP);
    if (!finding)
        return;
    finding_message(finding, "%s %s memory that a pending %s %s", call->function->name,
                    buffer->access & ACCESS_WRITE ? "writes" : "reads", found->function->name,
                    found->is_written ? "writes" : "reads");
    finding_detail(finding, "%s overlaps that call's %s", call_buffer_name(call, buffer),
                   found->parameter);
    finding_related(finding, "pending operation started here", THIS_RANK, found->stack);
    finding_help(finding, "complete the first call, with MPI_Win_flush_local or by closing its "
                          "epoch, or use another buffer");
    finding_emit(finding);
}

void loans_check_overlap(struct rma_access *access)
{
    struct call *call = &access->call;
    bool only_reads = access->kind == RMA_PUT || access->kind == RMA_ACCUMULATE;
    if (only_reads && !(pending_usages() & USAGE_BIT(USAGE_RMA_WRITTEN)))
        return;
    for (unsigned i = 0; i < call->buffer_count && !call->is_faulted; i++) {
        const struct buffer *buffer = call->buffers[i];
        struct overlap_search search = {.region = {buffer->address, buffer->count, buffer->type}};
        unsigned usages = USAGE_BIT(USAGE_RMA_WRITTEN) |
                          (buffer->access & ACCESS_WRITE ? USAGE_BIT(USAGE_RMA_READ) : 0);
        uintptr_t low, high;
        if (!buffer->type || !region_span(search.region, &low, &high))
            continue;
        pending_visit_usages(usages, low, high, find_overlap, &search);
        if (UNLIKELY(search.function))
            report_overlap(call, buffer, &search);
    }
}

void loans_prepare_get(const struct rma_access *access)
{
    watch_before_get = rewrites_begin(&access->call, &access->origin);
}

/* Many calls may read one buffer, such as a constant 1 that is accumulated. One hold will do. */
static bool is_lent_already(const struct buffer *buffer, const struct loans *loans)
{
    static struct lent {
        const char *address;
        int64_t count;
        uint64_t type_serial, round;
    } recent[256];
    struct lent *lent = &recent[hash_slot((uintptr_t)buffer->address + loans->round, 8)];
    if (lent->round == loans->round && lent->address == buffer->address &&
        lent->count == buffer->count && lent->type_serial == buffer->type->serial)
        return true;
    *lent = (struct lent){buffer->address, buffer->count, buffer->type->serial, loans->round};
    return false;
}

void loans_lend(struct rma_access *access, struct loans *loans)
{
    static uint64_t last_round;
    if (!loans->pending_buffers) {
        loans->round = ++last_round;
    } else if (access->kind == RMA_PUT || access->kind == RMA_ACCUMULATE) {
        if (!access->origin.type || is_lent_already(&access->origin, loans))
            return;
        if (UNLIKELY(++loans->count > READ_LOAN_LIMIT)) {
            rank_note_limit(RULES(RULE_BUFFER_IN_USE), "buffer-in-use",
                            "more than 16384 origin buffers were pending for "
                            "one target; the later ones were not followed");
            return;
        }
    }
    const struct pending_buffer *earlier = loans->pending_buffers;
    buffers_lend_again(&access->call, &loans->pending_buffers, &resting_buffer);
    if (access->kind == RMA_GET && loans->pending_buffers != earlier) {
        loans->pending_buffers->watch = watch_before_get;
        overlap_check_watched(&access->call, loans->pending_buffers);
    }
}

static void check_gets(struct call *call, const struct loans *loans)
{
    for (struct pending_buffer *pending_buffer = loans->pending_buffers; pending_buffer;
         pending_buffer = pending_buffer->next) {
        memory_pending_ends(call, pending_buffer);
        overlap_check_watched(call, pending_buffer);
    }
}

void loans_check_gets(struct call *call, struct rma_window *rma, int rank)
{
    if (!(pending_usages() & USAGE_BIT(USAGE_RMA_WRITTEN)))
        return;
    if (rank == ALL_TARGETS) {
        check_gets(call, &rma->active_loans);
        for (struct rma_target *target = rma->busy_targets; target; target = target->next_busy)
            check_gets(call, &target->loans);
    } else if (rma->targets[rank]) {
        check_gets(call, &rma->targets[rank]->loans);
    }
}

static void holds_give_back(struct call *call, struct pending_buffer **pending_buffers)
{
    if (call)
        buffers_return_to_rest(call, pending_buffers, &resting_buffer);
    else
        buffers_abandon(pending_buffers);
}

void loans_return(struct call *call, struct loans *loans)
{
    if (!loans->pending_buffers)
        return;
    holds_give_back(call, &loans->pending_buffers);
    loans->count = 0;
}

void loans_forget(void)
{
    if (resting_buffer)
        pending_buffer_remove(resting_buffer);
    resting_buffer = NULL;
}

void operation_begin(struct rma_access *access, struct rma_target *target, uint64_t issued,
                     uint32_t first_record)
{
    struct rma_operation *operation = malloc(sizeof *operation);
    if (!operation)
        return;
    *operation =
        (struct rma_operation){.target = target, .issued = issued, .first_record = first_record};
    DL_APPEND(target->operations, operation);
    access->call.request->rma = operation;
    buffers_lend(&access->call, &operation->pending_buffers);
}

void operation_end(struct call *call, struct rma_operation *operation)
{
    if (operation->target) {
        holds_give_back(call, &operation->pending_buffers);
        DL_DELETE(operation->target->operations, operation);
        operation->target = NULL;
    }
    if (operation->is_orphan)
        free(operation);
}
