/* buffer-alias: a call would write a byte that it also reads, or write one twice. */
#include "checks/overlap/overlap.h"

#include "base/hashing.h"
#include "checks/memory/owner.h"
#include "checks/report.h"
#include "state/datatype/builder.h"
#include "state/datatype/intersection.h"
#include "state/descriptors.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MAX_BUFFERS = LENGTH_OF(((struct call *)NULL)->buffers) };

static COLD void report_pair(struct call *call, const struct call *described,
                             const struct buffer *a, const struct buffer *b, uintptr_t address)
{
    struct finding *finding = call_finding(call, RULE_BUFFER_ALIAS);
    if (!finding)
        return;
    const char *a_name = call_buffer_name(described, a), *b_name = call_buffer_name(described, b);
    finding_message(finding, "%s is given overlapping %s and %s", described->function->name, a_name,
                    b_name);
    finding_shared_byte_of_buffer(finding, a_name, a, address, 1);
    finding_shared_byte_of_buffer(finding, b_name, b, address, 1);
    if (described->function->descriptor == DESCRIPTOR_TRANSFER)
        finding_help(finding, "use separate buffers, or MPI_Sendrecv_replace");
    else if (described->function->descriptor != DESCRIPTOR_COLLECTIVE ||
             ((const struct collective *)described)->kind == COLLECTIVE_REDUCE_LOCAL)
        finding_help(finding, "use separate buffers");
    owner_note_at(finding, call, address);
    finding_emit(finding);
}

static COLD void report_twice_written(struct call *call, const struct call *described,
                                      const struct buffer *buffer, uintptr_t address)
{
    struct finding *finding = call_finding(call, RULE_BUFFER_ALIAS);
    if (!finding)
        return;
    const char *name = call_buffer_name(described, buffer);
    if (finding_shared_byte_of_buffer(finding, name, buffer, address, 2) == 2) {
        finding_message(finding, "%s receives two blocks into the same part of %s",
                        described->function->name, name);
        finding_help(finding, "choose displacements and extents that keep the blocks apart");
    } else {
        finding_message(finding, "%s writes %s through a datatype that overlaps itself",
                        described->function->name, name);
        finding_help(finding, "check the datatype's strides, displacements and extent; only "
                              "data that is read may overlap");
    }
    owner_note_at(finding, call, address);
    finding_emit(finding);
}

static COLD void report_target(struct call *call, int64_t offset)
{
    struct finding *finding = call_finding(call, RULE_BUFFER_ALIAS);
    if (!finding)
        return;
    finding_message(finding, "%s writes its target through a datatype that overlaps itself",
                    call->function->name);
    finding_detail(finding, "target_datatype: two entries hold the byte at offset %" PRId64,
                   offset);
    finding_help(finding, "check the datatype's strides, displacements and extent");
    finding_emit(finding);
}

static void check_target(struct rma_access *access)
{
    const struct buffer *target = &access->target;
    if (!(target->access & ACCESS_WRITE) || !target->type || target->type->is_dense)
        return;
    /* Any address will do that leaves room for negative displacements. */
    uintptr_t origin = UINT64_C(1) << 60, first;
    if (region_intersects_itself((struct region){(char *)origin, target->count, target->type},
                                 &first))
        report_target(&access->call, (int64_t)(first - origin));
}

/* The lowest and highest byte of all of a buffer's regions. */
struct span {
    const struct buffer *buffer;
    uintptr_t low, high;
    bool is_ordered; /* so it cannot overlap itself */
};

static struct span span_of(const struct buffer *buffer)
{
    struct span span = {buffer, UINTPTR_MAX, 0, true};
    for (int i = 0, count = buffer_region_count(buffer); i < count; i++) {
        struct region region = buffer_region(buffer, i);
        uintptr_t low, high;
        if (!region_span(region, &low, &high))
            continue;
        span.is_ordered &= low >= span.high && region_is_ordered(region);
        span.low = MIN(low, span.low);
        span.high = MAX(high, span.high);
    }
    return span;
}

static bool may_overlap_itself(const struct span *span)
{
    return !span->is_ordered && span->buffer->access & ACCESS_WRITE;
}

static bool may_conflict(const struct span *a, const struct span *b)
{
    return a->low < b->high && b->low < a->high &&
           (a->buffer->access | b->buffer->access) & ACCESS_WRITE;
}

/* All blocks as one region, so that they need not be compared in pairs. The caller releases its
 * type, which is NULL if memory ran out. */
static struct region whole_of(const struct buffer *buffer)
{
    struct builder builder = {0};
    for (int i = 0, count = buffer_region_count(buffer); i < count; i++) {
        struct region region = buffer_region(buffer, i);
        if (region.count > 0)
            builder_add(&builder, (intptr_t)region.address, region.count, region.type->extent,
                        region.type);
    }
    return (struct region){NULL, 1, builder_finish(&builder, 0, 0)};
}

/* True if the buffers were shown not to overlap. */
static bool judge(struct call *call, const struct call *described, const struct span *spans,
                  const struct region *wholes, int count)
{
    uintptr_t first;
    for (int i = 0; i < count; i++) {
        if (!wholes[i].type)
            return false;
        for (int j = 0; j < i; j++)
            if (may_conflict(&spans[j], &spans[i]) &&
                regions_intersect(wholes[j], wholes[i], &first)) {
                report_pair(call, described, spans[j].buffer, spans[i].buffer, first);
                return false;
            }
        if (may_overlap_itself(&spans[i]) && region_intersects_itself(wholes[i], &first)) {
            report_twice_written(call, described, spans[i].buffer, first);
            return false;
        }
    }
    return true;
}

/* Equal for calls whose buffers have the same layouts and the same distances from each other. */
static uint64_t layout_key(const struct span *spans, int count)
{
    uint64_t key = 0;
    for (int i = 0; i < count; i++) {
        const struct buffer *buffer = spans[i].buffer;
        for (int r = 0, regions = buffer_region_count(buffer); r < regions; r++) {
            struct region region = buffer_region(buffer, r);
            if (region.count <= 0)
                continue;
            uint64_t facts[] = {(uintptr_t)region.address - spans->low, (uint64_t)region.count,
                                region.type->serial, (uint64_t)i << 8 | buffer->access};
            key = XXH3_64bits_withSeed(facts, sizeof facts, key);
        }
    }
    return key;
}

static NOINLINE void check_exactly(struct call *call, const struct call *described,
                                   const struct span *spans, int count)
{
    uint64_t key = layout_key(spans, count);
    if (known_disjoint_has(key))
        return;
    struct region wholes[MAX_BUFFERS];
    for (int i = 0; i < count; i++)
        wholes[i] = whole_of(spans[i].buffer);
    if (judge(call, described, spans, wholes, count))
        known_disjoint_add(key);
    for (int i = 0; i < count; i++)
        datatype_release(wholes[i].type);
}

static NOINLINE void check_spans(struct call *call, const struct call *described)
{
    struct span spans[MAX_BUFFERS];
    int count = 0;
    bool is_doubtful = false;
    for (int i = 0; i < described->buffer_count; i++) {
        if (described->buffers[i]->is_in_place)
            continue;
        spans[count] = span_of(described->buffers[i]);
        is_doubtful |= may_overlap_itself(&spans[count]);
        for (int j = 0; j < count; j++)
            is_doubtful |= may_conflict(&spans[j], &spans[count]);
        count++;
    }
    if (is_doubtful)
        check_exactly(call, described, spans, count);
}

static bool is_harmless_alone(const struct buffer *buffer)
{
    return !(buffer->access & ACCESS_WRITE) || (!buffer->counts.width && buffer->type->is_dense);
}

static inline bool plain_buffers_lie_apart(const struct buffer *a, const struct buffer *b)
{
    uintptr_t a_low, a_high, b_low, b_high;
    return a->is_plain && b->is_plain && region_span(buffer_region(a, 0), &a_low, &a_high) &&
           region_span(buffer_region(b, 0), &b_low, &b_high) &&
           (a_high <= b_low || b_high <= a_low);
}

static inline bool is_plainly_harmless(const struct call *described)
{
    struct buffer *const *buffers = described->buffers;
    if (described->buffer_count == 2)
        return is_harmless_alone(buffers[0]) && is_harmless_alone(buffers[1]) &&
               plain_buffers_lie_apart(buffers[0], buffers[1]);
    return described->buffer_count == 0 ||
           (described->buffer_count == 1 && is_harmless_alone(buffers[0]));
}

void overlap_check_alias(struct call *call, const struct call *described)
{
    if (!is_plainly_harmless(described))
        check_spans(call, described);
    if (call->function->descriptor == DESCRIPTOR_RMA_ACCESS && !call->has_error)
        check_target((struct rma_access *)call);
}
