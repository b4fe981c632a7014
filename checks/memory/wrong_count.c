#include "checks/memory/wrong_count.h"

#include "checks/argument_source.h"
#include "state/datatype/region.h"

#include <inttypes.h>

/* The call may be the MPI_Start of the one that was given the buffer. */
static const char *name_of(const struct call *call, const void *field, const char *otherwise)
{
    return call_parameter_name(call, field) ?: otherwise;
}

static void show_source(struct finding *finding, const struct call *call, const char *parameter)
{
    argument_source_show(finding, call->function, call->stack, parameter);
}

static bool is_at_fault(struct region block, const struct validation *result)
{
    uintptr_t low, high;
    if (block.count <= 0 || !block.type || !region_span(block, &low, &high))
        return false;
    return result->fault == FAULT_OVERFLOW    ? low < result->high && high > result->storage.high
           : result->fault == FAULT_UNDERFLOW ? high > result->low && low < result->storage.low
                                              : low <= result->low && result->low < high;
}

static void show_block(struct finding *finding, const struct call *call,
                       const struct buffer *buffer, int block)
{
    const char *counts = name_of(call, &buffer->counts, "counts");
    const char *displacements = name_of(call, &buffer->displacements, "displs");
    int64_t displacement = integers_at(buffer->displacements, block);
    finding_detail(finding, "%s[%d] is %" PRId64 ", and %s[%d] is %" PRId64, displacements, block,
                   displacement, counts, block, integers_at(buffer->counts, block));
    show_source(finding, call, counts);
    show_source(finding, call, displacements);
    if (displacement < INT32_MIN / 2 / 2 && buffer->displacements.width == sizeof(int))
        finding_help(finding,
                     "%s[%d] looks like %" PRIu32 " after an overflow of int; count in larger "
                     "elements, or use the large-count form of the call",
                     displacements, block, (uint32_t)displacement);
    else if (displacement < 0)
        finding_help(finding, "%s[%d] is negative; check how it is computed, as for an overflow",
                     displacements, block);
    else if (displacement > 0)
        finding_help(finding,
                     "make the buffer hold %s[i] + %s[i] for every i; displacements count in %s",
                     displacements, counts, buffer->types ? "bytes" : "elements, not bytes");
}

static void show_count(struct finding *finding, const struct call *call,
                       const struct buffer *buffer, const struct validation *result)
{
    const char *name = name_of(call, &buffer->count, "count");
    int64_t room = (int64_t)(result->storage.high - (uintptr_t)buffer->address);
    if (!buffer->type->is_dense || buffer->type->true_lower_bound || buffer->type->size <= 0) {
        finding_help(finding, "check %s, and the datatype's strides, displacements and extent",
                     name);
        return;
    }
    if (room < 0 || buffer->is_in_place || result->storage.is_rounded)
        return;
    int64_t fitting = room / buffer->type->size;
    if (buffer->block_count > 1) {
        finding_detail(finding,
                       "%s is %" PRId64 " for each of %d ranks, and %" PRId64 " in all would fit",
                       name, buffer->count, buffer->block_count, fitting);
        finding_help(
            finding,
            "%s is the count for one rank, and the buffer must hold that many for every rank",
            name);
        return;
    }
    finding_detail(finding, "%s is %" PRId64 ", and %" PRId64 " would fit", name, buffer->count,
                   fitting);
    if (buffer->count == room)
        finding_help(finding, "%s is the buffer's size in bytes, but must count elements", name);
    else
        finding_help(finding, "lower %s, enlarge the buffer, or use the datatype of its elements",
                     name);
}

void wrong_count_show(struct finding *finding, const struct call *call, const struct buffer *buffer,
                      const struct validation *result)
{
    if (!buffer->counts.width && buffer->type && result->fault == FAULT_OVERFLOW) {
        show_count(finding, call, buffer, result);
        show_source(finding, call, call_parameter_name(call, &buffer->count));
    }
    for (int block = 0; buffer->displacements.values && block < buffer->block_count; block++) {
        if (is_at_fault(buffer_block(buffer, block), result)) {
            show_block(finding, call, buffer, block);
            return;
        }
    }
}
