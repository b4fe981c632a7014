/* uninit-payload */
#include "checks/memory/memory.h"

#include "checks/memory/describe.h"
#include "checks/memory/evidence.h"
#include "checks/memory/owner.h"
#include "checks/report.h"
#include "state/descriptors.h"
#include "state/lifecycle.h"
#include "state/memory/sites.h"
#include "state/valgrind/definedness.h"

#include <inttypes.h>
#include <stdio.h>

static const char *verb_of(const struct call *described, const struct buffer *buffer)
{
    enum descriptor descriptor = described->function->descriptor;
    if (descriptor == DESCRIPTOR_RMA_ACCESS)
        return buffer->is_reduced ? "accumulates" : "sends";
    if (buffer->is_reduced)
        return ((const struct collective *)described)->op == MPI_SUM ? "sums" : "reduces";
    if (descriptor != DESCRIPTOR_LOCAL_ACCESS)
        return "sends";
    enum local_kind kind = ((const struct local_access *)described)->kind;
    return kind == LOCAL_PACK ? "packs" : kind == LOCAL_UNPACK ? "unpacks" : "writes";
}

static void describe_element(struct finding *finding, const struct evidence *evidence,
                             const char *parameter, const struct element *element)
{
    struct region region = buffer_region(evidence->buffer, evidence->first.region_index);
    char text[STORAGE_TEXT_SIZE], block[32] = "";
    struct storage storage;
    storage_find(evidence->call, evidence->first.address, 0, &storage);
    if (buffer_region_count(evidence->buffer) > 1)
        snprintf(block, sizeof block, "block %d, ", evidence->first.region_index);
    finding_detail(finding, "%s: %selement %" PRId64 " of %" PRId64 " (%s), in %s", parameter,
                   block, element->index, region.count * region.type->element_count,
                   element->basic->name, describe_storage(&storage, text));
    if (evidence->is_in_fresh_page && !evidence->is_whole)
        finding_detail(
            finding,
            "a whole page is untouched there; the unwritten part may start up to a page away");
    describe_history(finding, &storage);
    owner_note_unwritten(finding, evidence->call, evidence->first.address, region_bytes(region));
    if (!lifecycle.is_under_valgrind)
        return;
    struct origin origin = definedness_origin((const void *)evidence->first.address);
    if (origin.kind != ORIGIN_HEAP || !storage.allocated_at ||
        !site_is_on(storage.allocated_at, origin.stack))
        finding_related(finding, origin.label, THIS_RANK, origin.stack);
}

static COLD void report(const struct evidence *evidence, const struct call *described,
                        const char *parameter)
{
    const struct buffer *buffer = evidence->buffer;
    struct element element;
    if (!region_element_at(buffer_region(buffer, evidence->first.region_index),
                           evidence->first.packed_offset, &element))
        return;
    /* A struct that is reduced as bytes has padding, which its operation does not look at. */
    bool is_operand = buffer->is_reduced && element.basic->size > 1;
    enum severity severity = is_operand || evidence->is_whole ? SEVERITY_ERROR : SEVERITY_WARNING;
    /* Reading a fresh page makes it look written. A repeat of an error would then be a warning. */
    const struct stack *stack = call_stack(evidence->call);
    const struct stack **error_site =
        &memory_thread_cache->unwritten_at[stack->hash % UNWRITTEN_SITE_COUNT];
    if (severity == SEVERITY_ERROR)
        *error_site = stack;
    else if (*error_site == stack)
        return;
    /* The call itself is sound, so other rules are not to keep quiet. */
    bool was_faulted = evidence->call->has_error;
    struct finding *finding = call_finding_as(evidence->call, RULE_UNINIT_PAYLOAD, severity);
    evidence->call->has_error = was_faulted;
    if (!finding)
        return;
    finding_message(finding, "%s %s data that was %s", evidence->call->function->name,
                    verb_of(described, buffer),
                    severity == SEVERITY_ERROR ? "never written" : "only partly written");
    describe_element(finding, evidence, parameter ?: call_buffer_name(described, buffer), &element);
    if (severity == SEVERITY_WARNING)
        finding_help(finding, "harmless if the receiver never uses those bytes, as with padding; "
                              "else set them, or send fewer");
    finding_emit(finding);
}

bool payload_check(struct call *call, const struct call *described, const struct buffer *buffer,
                   const char *parameter, bool has_fresh_pages)
{
    if (call->has_error || !rule_enabled(RULE_UNINIT_PAYLOAD))
        return false;
    uint16_t *scans = scans_at_site(call);
    struct evidence evidence = {call, buffer, has_fresh_pages, .earlier_scans = *scans};
    if (UNLIKELY(lifecycle.is_under_valgrind))
        evidence_from_memcheck(&evidence);
    else
        evidence_from_paint(&evidence);
    *scans = evidence.first.is_found ? 0 : *scans + (*scans < UINT16_MAX);
    if (LIKELY(!evidence.first.is_found))
        return false;
    report(&evidence, described, parameter);
    if (!lifecycle.is_under_valgrind)
        (void)VECTOR_PUSH(&memory_thread_cache->painted, *buffer);
    return has_fresh_pages;
}

void memory_check_partition(struct call *call, const struct transfer *send, int64_t partition)
{
    if (send->call.buffer_count == 0 || !rule_enabled(RULE_UNINIT_PAYLOAD) || !thread_cache_get())
        return;
    struct buffer part = send->send;
    part.count /= send->partitions;
    part.address += partition * part.count * part.type->extent;
    struct validation result;
    validate_buffer(call, NULL, &part, &result);
    if (result.fault != FAULT_NONE || result.is_opaque || !result.is_scanned)
        return;
    char name[sizeof "partition -9223372036854775808 of buf"];
    snprintf(name, sizeof name, "partition %" PRId64 " of buf", partition);
    payload_check(call, &send->call, &part, name, result.has_fresh_pages);
}
