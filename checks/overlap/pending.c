#include "checks/overlap/pending.h"

#include "checks/overlap/shared_byte.h"
#include "checks/report.h"
#include "state/datatype/intersection.h"
#include "state/descriptors.h"
#include "state/thread.h"

#include <stdio.h>

/* The memory that an operation is about to use. */
struct claim {
    const struct function *function;
    struct region region;
    bool writes, is_partitioned;
    const struct pending_buffer *own_hold; /* if it has one already */
};

struct clash {
    const struct claim *claim;
    bool is_found;
    uintptr_t address;
    struct pending_buffer pending_buffer; /* a copy, with a reference to its type */
};

static bool compare_hold(struct pending_buffer *pending_buffer, void *context)
{
    struct clash *clash = context;
    const struct claim *claim = clash->claim;
    /* Which partitions MPI holds changes while the operation is active. Only two partitioned
     * receives are sure to clash. */
    if (pending_buffer->is_gone || pending_buffer == claim->own_hold ||
        (pending_buffer->is_partitioned &&
         !(claim->is_partitioned && pending_buffer->access & ACCESS_WRITE)))
        return true;
    uintptr_t address;
    if (!regions_intersect(claim->region, pending_buffer->region, &address))
        return true;
    if (!clash->is_found) {
        *clash = (struct clash){claim, true, address, *pending_buffer};
        datatype_retain(pending_buffer->region.type);
    }
    /* Every send that is about to be overwritten must learn that this is the cause. */
    bool goes_on = !pending_buffer->is_reported && pending_buffer->has_checksum;
    pending_buffer->is_reported = true;
    return goes_on;
}

static unsigned clashing_usages(const struct claim *claim)
{
    if (!claim->writes && claim->is_partitioned)
        return 0;
    unsigned usages = USAGE_BIT(USAGE_WRITTEN) | USAGE_BIT(USAGE_BSEND_BUFFER) |
                      (claim->writes ? USAGE_BIT(USAGE_READ) : 0);
    /* Two one-sided calls are compared in checks/rma/, which knows their order. */
    if (claim->function->descriptor != DESCRIPTOR_RMA_ACCESS)
        usages |= USAGE_BIT(USAGE_RMA_WRITTEN) | (claim->writes ? USAGE_BIT(USAGE_RMA_READ) : 0);
    return usages & pending_usages();
}

static bool find_clash(const struct claim *claim, unsigned usages, struct clash *clash)
{
    uintptr_t low, high;
    clash->claim = claim;
    clash->is_found = false;
    if (region_span(claim->region, &low, &high))
        pending_visit_usages(usages, low, high, compare_hold, clash);
    return clash->is_found;
}

static void describe(struct finding *finding, const struct call *call, const struct clash *clash)
{
    const struct claim *claim = clash->claim;
    const struct pending_buffer *pending_buffer = &clash->pending_buffer;
    const char *verb = claim->writes ? "writes" : "reads";
    char subject[96], held[96];
    if (call->function == claim->function)
        snprintf(subject, sizeof subject, "%s", call->function->name);
    else
        snprintf(subject, sizeof subject, "%s starts an %s that", call->function->name,
                 claim->function->name);
    if (pending_buffer->kind == PENDING_BSEND_BUFFER) {
        finding_message(finding, "%s %s the buffer that is attached for buffered sends", subject,
                        verb);
        finding_related(finding, "attached here", THIS_RANK, pending_buffer->stack);
        finding_help(finding,
                     "the attached buffer is MPI's until it is detached: use other memory");
        return;
    }
    finding_message(finding, "%s %s memory that a pending %s %s", subject, verb,
                    pending_buffer->function->name,
                    pending_buffer->access & ACCESS_WRITE ? "writes" : "reads");
    snprintf(held, sizeof held, "%s of the pending %s", pending_buffer->parameter,
             pending_buffer->function->name);
    finding_shared_byte(finding, held, -1, pending_buffer->region, clash->address);
    finding_related(finding, "pending operation started here", THIS_RANK, pending_buffer->stack);
}

static COLD void report(struct call *call, const struct clash *clash, const char *parameter,
                        int block)
{
    struct finding *finding = call_finding(call, RULE_BUFFER_OVERLAP);
    if (finding) {
        finding_shared_byte(finding, parameter, block, clash->claim->region, clash->address);
        describe(finding, call, clash);
        finding_emit(finding);
    }
    datatype_release(clash->pending_buffer.region.type);
}

static NOINLINE void check_buffer(struct call *call, const struct call *described,
                                  const struct buffer *buffer, struct claim *claim, unsigned usages)
{
    struct clash clash;
    for (int i = 0, count = buffer_region_count(buffer); i < count; i++) {
        claim->region = buffer_region(buffer, i);
        if (UNLIKELY(find_clash(claim, usages, &clash))) {
            report(call, &clash, call_buffer_name(described, buffer),
                   buffer->displacements.width ? i : -1);
            return;
        }
    }
}

void pending_check(struct call *call, const struct call *described)
{
    if (!(pending_usages() & ~USAGE_BIT(USAGE_WINDOW)))
        return;
    struct claim claim = {
        .function = described->function,
        .is_partitioned = described->function->descriptor == DESCRIPTOR_TRANSFER &&
                          ((const struct transfer *)described)->is_partitioned,
    };
    for (int i = 0; i < described->buffer_count && !call->is_faulted; i++) {
        claim.writes = described->buffers[i]->access & ACCESS_WRITE;
        unsigned usages = clashing_usages(&claim);
        if (usages)
            check_buffer(call, described, described->buffers[i], &claim, usages);
    }
}

void pending_check_started(struct pending_buffer *pending_buffer)
{
    struct call *call = pending_buffer->thread->current;
    if (pending_buffer->is_reported || pending_buffer->is_gone ||
        call->function->descriptor != DESCRIPTOR_COMPLETION ||
        ((struct completion *)call)->count < 2)
        return;
    struct claim claim = {pending_buffer->function, pending_buffer->region,
                          pending_buffer->access & ACCESS_WRITE, pending_buffer->is_partitioned,
                          pending_buffer};
    struct clash clash;
    if (UNLIKELY(find_clash(&claim, clashing_usages(&claim), &clash))) {
        pending_buffer->is_reported = true;
        report(call, &clash, pending_buffer->parameter, -1);
    }
}
