#include "checks/overlap/overlap.h"

#include "base/options.h"
#include "checks/overlap/alias.h"
#include "checks/overlap/pending.h"
#include "checks/overlap/rewrites.h"
#include "report/finding.h"
#include "state/datatype/payload.h"
#include "state/datatype/signature.h"

void overlap_check_buffers(struct call *call, const struct call *described)
{
    if (!call->is_faulted)
        alias_check(call, described);
    /* A callback, such as a user's operation, is handed buffers that MPI holds. */
    if (!call->is_faulted && !call->outer)
        pending_check(call, described);
}

void overlap_pending_begins(struct pending_buffer *pending_buffer)
{
    if (UNLIKELY(pending_buffer->function->flags & FUNCTION_PERSISTENT))
        pending_check_started(pending_buffer);
    if (pending_buffer->kind != PENDING_OPERATION || pending_buffer->access != ACCESS_READ ||
        pending_buffer->is_partitioned || pending_buffer->is_gone || pending_buffer->is_reported ||
        !(rule_enabled(RULE_BUFFER_IN_USE) || options.verify))
        return;
    pending_buffer->checksum = region_checksum(pending_buffer->region, WALK_EVERYTHING);
    pending_buffer->has_checksum = true;
}

static COLD void report_change(struct call *call, struct pending_buffer *pending_buffer)
{
    pending_buffer->is_reported = true;
    /* The call that completes the operation is not itself at fault. */
    struct finding *finding =
        finding_begin(RULE_BUFFER_IN_USE, call->function->name, call_stack(call));
    if (!finding)
        return;
    char text[SIGNATURE_TEXT_SIZE];
    finding_message(finding, "the buffer of a pending %s was changed before %s completed it",
                    pending_buffer->function->name, call->function->name);
    finding_detail(finding, "%s: %s", pending_buffer->parameter,
                   signature_text(pending_buffer->region.type, pending_buffer->region.count, text));
    finding_related(finding, "pending operation started here", THIS_RANK, pending_buffer->stack);
    finding_help(finding, "leave the buffer alone until the operation completes; --valgrind shows "
                          "the line that wrote it");
    finding_emit(finding);
}

void overlap_check_watched(struct call *call, struct pending_buffer *pending_buffer)
{
    if (pending_buffer->watch.length && !pending_buffer->is_gone && !pending_buffer->is_reported &&
        rewrites_found(pending_buffer))
        report_change(call, pending_buffer);
}

void overlap_pending_ends(struct call *call, struct pending_buffer *pending_buffer)
{
    overlap_check_watched(call, pending_buffer);
    if (pending_buffer->has_checksum && !pending_buffer->is_gone && !pending_buffer->is_reported &&
        region_checksum(pending_buffer->region, WALK_EVERYTHING) != pending_buffer->checksum)
        report_change(call, pending_buffer);
}
