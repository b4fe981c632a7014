#include "checks/report.h"
#include "checks/rma/checks.h"
#include "state/datatype/intersection.h"
#include "state/pending/pending_buffer.h"

static COLD void report_overlap(struct call *call, const struct buffer *buffer,
                                const struct pending_buffer *found)
{
    struct finding *finding = call_finding(call, RULE_BUFFER_OVERLAP);
    if (!finding)
        return;
    finding_message(finding, "%s %s memory that a pending %s %s", call->function->name,
                    buffer->access & ACCESS_WRITE ? "writes" : "reads", found->function->name,
                    found->access & ACCESS_WRITE ? "writes" : "reads");
    finding_detail(finding, "%s overlaps that call's %s", call_buffer_name(call, buffer),
                   found->parameter);
    finding_related(finding, "pending operation started here", THIS_RANK, found->stack);
    finding_help(finding, "complete the first call, with MPI_Win_flush_local or by closing its "
                          "epoch, or use another buffer");
    finding_emit(finding);
}

static NOINLINE void check_buffer(struct call *call, const struct buffer *buffer)
{
    struct region region = {buffer->address, buffer->count, buffer->type};
    unsigned usages = USAGE_BIT(USAGE_RMA_WRITTEN) |
                      (buffer->access & ACCESS_WRITE ? USAGE_BIT(USAGE_RMA_READ) : 0);
    uintptr_t low, high;
    if (!buffer->type || !region_span(region, &low, &high) || !pending_may_meet(usages, region))
        return;
    struct pending_buffer found;
    found.function = NULL;
    PENDING_EACH (pending, usages, low, high) {
        if (!pending->is_gone && regions_intersect(pending->region, region, NULL)) {
            pending->is_reported = true;
            found = *pending;
            break;
        }
    }
    if (UNLIKELY(found.function))
        report_overlap(call, buffer, &found);
}

void origin_buffers_check_overlap(struct rma_access *access)
{
    struct call *call = &access->call;
    bool only_reads = access->kind == RMA_PUT || access->kind == RMA_ACCUMULATE;
    if (only_reads && !(pending_usages() & USAGE_BIT(USAGE_RMA_WRITTEN)))
        return;
    for (unsigned i = 0; i < call->buffer_count && !call->has_error; i++)
        check_buffer(call, call->buffers[i]);
}
