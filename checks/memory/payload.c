/* uninit-payload */
#include "checks/memory/memory.h"

#include "base/names.h"
#include "checks/memory/culprit.h"
#include "checks/memory/describe.h"
#include "checks/memory/gaps.h"
#include "checks/memory/owner.h"
#include "checks/report.h"
#include "state/descriptors.h"
#include "state/lifecycle.h"
#include "state/memory/scan.h"
#include "state/memory/sites.h"
#include "state/valgrind/definedness.h"

#include <inttypes.h>
#include <stdio.h>

/* A site that has sent padding or spare capacity this often is not searched again. */
enum { SPARES_PER_SITE = 16 };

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

static void describe_gaps(struct finding *finding, const struct gaps *gaps)
{
    if (gaps->shape == GAPS_MEMBER)
        finding_detail(finding, "the member `%s` is unwritten in %" PRId64 " struct%s",
                       gaps->member, gaps->member_gaps, plural(gaps->member_gaps));
    else if (gaps->shape == GAPS_TAIL)
        finding_detail(finding,
                       "the tail is unwritten: the last %" PRId64 " of %" PRId64 " elements",
                       gaps->unwritten, gaps->elements);
    else if (gaps->shape == GAPS_STRIDED)
        finding_detail(finding,
                       "%" PRId64 " of %" PRId64 " elements are unwritten: %" PRId64
                       " in every %" PRId64 ", from that one on",
                       gaps->unwritten, gaps->elements, gaps->length, gaps->stride);
    else if (gaps->unwritten > 1)
        finding_detail(finding, "%" PRId64 " of %" PRId64 " elements are unwritten, %s",
                       gaps->unwritten, gaps->elements,
                       gaps->shape == GAPS_ONE ? "in a row" : "in several places");
}

static void advise(struct finding *finding, const struct gaps *gaps, enum severity severity)
{
    if (gaps->shape == GAPS_MEMBER)
        finding_help(finding, "set `%s` wherever such a struct is filled", gaps->member);
    else if (gaps->shape == GAPS_TAIL)
        finding_help(finding, "the count is larger than what was filled: check the bound of the "
                              "loop that fills it, or pass a smaller count");
    else if (gaps->shape == GAPS_STRIDED)
        finding_help(finding, "check the step or the leading dimension of the loop that fills it; "
                              "to skip elements on purpose, describe the others with a datatype");
    else if (severity == SEVERITY_WARNING)
        finding_help(finding, "harmless if the receiver never uses those elements; else set them");
}

static void describe_origin(struct finding *finding, uintptr_t address,
                            const struct storage *storage)
{
    describe_history(finding, storage);
    if (!lifecycle.is_under_valgrind)
        return;
    struct origin origin = definedness_origin((const void *)address);
    if (origin.kind != ORIGIN_HEAP || !storage->allocated_at ||
        !site_is_on(storage->allocated_at, origin.stack))
        finding_related(finding, origin.label, THIS_RANK, origin.stack);
}

/* All that is known of the unwritten part of a payload. */
struct payload {
    struct evidence evidence;
    struct call *described;
    const char *parameter;
    struct element element; /* the first that is unwritten */
    struct gaps gaps;
    struct culprit culprit;
};

static void describe(struct finding *finding, const struct payload *payload, enum severity severity)
{
    const struct evidence *evidence = &payload->evidence;
    struct position first = evidence->first;
    struct region region = buffer_region(evidence->buffer, first.region_index);
    char text[STORAGE_TEXT_SIZE], block[32] = "";
    struct storage storage;
    storage_find(evidence->call, first.address, 0, &storage);
    if (buffer_region_count(evidence->buffer) > 1)
        snprintf(block, sizeof block, "block %d, ", first.region_index);
    finding_detail(finding, "%s: %selement %" PRId64 " of %" PRId64 " (%s), in %s",
                   payload->parameter ?: call_buffer_name(payload->described, evidence->buffer),
                   block, payload->element.index, region.count * region.type->element_count,
                   payload->element.basic->name, describe_storage(&storage, text));
    if (!evidence->is_whole)
        describe_gaps(finding, &payload->gaps);
    if (evidence->is_in_fresh_page && !evidence->is_whole)
        finding_detail(
            finding,
            "a whole page is untouched there; the unwritten part may start up to a page away");
    if (culprit_describe(finding, &payload->culprit)) {
        owner_note(finding, &storage);
    } else {
        describe_origin(finding, first.address, &storage);
        if (!evidence->is_whole)
            advise(finding, &payload->gaps, severity);
    }
    owner_note_unwritten(finding, evidence->call, first.address, region_bytes(region));
}

static void report(const struct payload *payload, enum severity severity)
{
    struct call *call = payload->evidence.call;
    /* Reading a fresh page makes it look written. A repeat of an error would then be a warning. */
    const struct stack *stack = call_stack(call);
    const struct stack **error_site =
        &memory_thread_cache->unwritten_at[stack->hash % UNWRITTEN_SITE_COUNT];
    if (severity == SEVERITY_ERROR)
        *error_site = stack;
    else if (*error_site == stack)
        return;
    /* The call itself is sound, so other rules are not to keep quiet. */
    bool was_faulted = call->has_error;
    struct finding *finding = call_finding_as(call, RULE_UNINIT_PAYLOAD, severity);
    call->has_error = was_faulted;
    if (!finding)
        return;
    finding_message(finding, "%s %s data that was %s", call->function->name,
                    verb_of(payload->described, payload->evidence.buffer),
                    severity == SEVERITY_ERROR ? "never written" : "only partly written");
    describe(finding, payload, severity);
    finding_emit(finding);
}

static struct spare_site *spare_site_of(struct call *call)
{
    return &memory_thread_cache->spare_sites[hash_slot(call_stack(call)->hash, SPARE_SITE_BITS)];
}

static unsigned spares_sent_by(struct call *call)
{
    const struct spare_site *site = spare_site_of(call);
    return site->stack == call_stack(call) ? site->count : 0;
}

static void repaint(const struct buffer *buffer, uint32_t word)
{
    if (!lifecycle.is_under_valgrind)
        (void)VECTOR_PUSH(&memory_thread_cache->repaints, (struct repaint){*buffer, word});
}

/* Spare elements travel in a paint that every rank knows, so a receiver that uses them is found. */
static void pass_as_spare(const struct payload *payload)
{
    const struct buffer *buffer = payload->evidence.buffer;
    memory_thread_cache->has_spares = true;
    struct call *call = payload->evidence.call;
    *spare_site_of(call) = (struct spare_site){call_stack(call), spares_sent_by(call) + 1};
    if (payload->element.basic->size > 1 && !buffer_may_be_pending(buffer) &&
        payload->described->function->descriptor != DESCRIPTOR_LOCAL_ACCESS)
        repaint(buffer, PAINT_SPARE);
}

static bool find_element(struct payload *payload)
{
    struct position first = payload->evidence.first;
    return region_element_at(buffer_region(payload->evidence.buffer, first.region_index),
                             first.packed_offset, &payload->element);
}

static COLD void judge(const struct evidence *found, struct call *described, const char *parameter)
{
    struct payload payload = {*found, described, .parameter = parameter};
    struct evidence *evidence = &payload.evidence;
    const struct buffer *buffer = evidence->buffer;
    if (!find_element(&payload))
        return;
    /* A struct that is reduced as bytes has padding, which its operation does not look at. */
    bool is_operand = buffer->is_reduced && payload.element.basic->size > 1;
    if (paint_is_spare(evidence->word) && !buffer->is_reduced) {
        pass_as_spare(&payload);
        return;
    }
    payload.culprit = culprit_find(evidence->call, evidence->first.address, evidence->word);
    if (!evidence->is_whole)
        gaps_find(evidence, described, &payload.gaps);
    enum cause cause = payload.culprit.cause;
    if (is_operand || evidence->is_whole) {
        report(&payload, SEVERITY_ERROR);
    } else if (buffer_is_operand(described, buffer) || cause == CAUSE_EARLY ||
               (cause != CAUSE_NOT_SET && payload.element.basic->size > 1)) {
        report(&payload, SEVERITY_WARNING);
    } else if (payload.gaps.matter) {
        evidence->first = payload.gaps.first;
        find_element(&payload);
        report(&payload, SEVERITY_WARNING);
    } else {
        pass_as_spare(&payload);
        return;
    }
    repaint(buffer, 0);
}

bool payload_check(struct call *call, struct call *described, const struct buffer *buffer,
                   const char *parameter, bool has_fresh_pages)
{
    if (call->has_error || !rule_enabled(RULE_UNINIT_PAYLOAD))
        return false;
    if (UNLIKELY(memory_thread_cache->has_spares) && !buffer_is_operand(described, buffer) &&
        spares_sent_by(call) >= SPARES_PER_SITE)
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
    judge(&evidence, described, parameter);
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
    payload_check(call, (struct call *)&send->call, &part, name, result.has_fresh_pages);
}
