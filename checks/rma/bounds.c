#include "checks/report.h"
#include "checks/rma/checks.h"
#include "checks/rma/remote_attachments.h"
#include "state/lifecycle.h"
#include "state/rma/attachments.h"
#include "state/transport/lock.h"

#include <inttypes.h>

/* The bytes that a call names, as offsets in the target's window. */
struct named_bytes {
    struct region region;
    int64_t low, high;
};

/* False if the numbers overflow. */
static bool measure(const struct rma_access *access, int64_t unit, struct named_bytes *bytes)
{
    int64_t start;
    bool overflows = __builtin_mul_overflow(access->target_displacement, unit, &start);
    bytes->region = (struct region){(char *)start, access->target.count, access->target.type};
    return !overflows && region_offsets(bytes->region, &bytes->low, &bytes->high) &&
           !__builtin_add_overflow(bytes->low, start, &bytes->low) &&
           !__builtin_add_overflow(bytes->high, start, &bytes->high);
}

static COLD void report_outside(struct rma_access *access, const struct rma_window *rma,
                                const struct window_shape *shape)
{
    struct finding *finding = call_finding(&access->call, RULE_RMA_BOUNDS);
    if (!finding)
        return;
    finding_message(finding, "%s reaches outside the target's window", access->call.function->name);
    struct named_bytes bytes;
    if (shape && measure(access, shape->displacement_unit, &bytes))
        finding_detail(finding, "it touches bytes %" PRId64 " to %" PRId64, bytes.low,
                       bytes.high - 1);
    finding_detail(finding, "target_disp is %" PRId64 ", target_count is %" PRId64,
                   access->target_displacement, access->target.count);
    if (shape)
        finding_detail(finding,
                       "the window on rank %d has %" PRId64
                       " bytes, and a displacement unit of %" PRId64,
                       access->target_rank, shape->bytes, shape->displacement_unit);
    finding_object_history(finding, &rma->window->object);
    finding_help(finding, "target_disp counts in the target's own displacement unit, and all of "
                          "the data must fit in the target's own size");
    finding_emit(finding);
}

static void describe_gap(struct finding *finding, const char *name, int target, int64_t gap)
{
    finding_message(finding, "%s reaches memory that is not attached to the dynamic window", name);
    finding_detail(finding, "address %#" PRIx64 " on rank %d is in no attached region", gap,
                   target);
    finding_help(finding, "target_disp is an address from MPI_Get_address on the target, and the "
                          "memory must stay attached until the access is complete");
}

static void describe_detach(struct finding *finding, const struct rma_window *rma, int64_t gap)
{
    const struct attachment *gone = attachments_find_detached(rma->attachments, gap);
    if (gone)
        finding_related(finding, "detached here", lifecycle.world_rank, gone->detached_at);
}

static COLD void report_gap(struct rma_access *access, const struct rma_window *rma, int64_t gap)
{
    struct finding *finding = call_finding(&access->call, RULE_RMA_BOUNDS);
    if (!finding)
        return;
    describe_gap(finding, access->call.function->name, access->target_rank, gap);
    if (access->target_rank == rma->window->rank) {
        lock_acquire(&order_lock);
        describe_detach(finding, rma, gap);
        lock_release(&order_lock);
    }
    finding_emit(finding);
}

static void check_attached(struct rma_access *access, struct rma_window *rma, struct region region,
                           int64_t low, int64_t high)
{
    int64_t gap = low;
    bool has_gap = low < 0;
    if (!has_gap && access->target_rank == rma->window->rank) {
        lock_acquire(&order_lock);
        has_gap = attachments_find_gap(rma->attachments, region, TIME_NEVER - 1, &gap);
        lock_release(&order_lock);
    } else if (!has_gap && rma->group && rule_enabled(RULE_RMA_BOUNDS) &&
               remote_attachments_end(&access->call, rma, access->target_rank, low, high, &gap)) {
        /* A type with holes may reach into several regions. */
        has_gap = gap == low || (gap < high && region_is_run(region));
    }
    if (has_gap)
        report_gap(access, rma, gap);
}

void bounds_check_access(struct rma_access *access, struct rma_window *rma)
{
    if (access->target.count <= 0 || access->target.type->size == 0)
        return;
    /* An unknown unit is at least 1, which is enough to find an access below the window. */
    struct window_shape shape = {INT64_MAX, 1};
    bool has_shape = rma_window_shape(rma, access->target_rank, &shape);
    struct named_bytes bytes;
    bool is_measured = measure(access, shape.displacement_unit, &bytes);
    if (is_measured && rma->attachments)
        check_attached(access, rma, bytes.region, bytes.low, bytes.high);
    else if (has_shape ? !is_measured || bytes.low < 0 || bytes.high > shape.bytes
                       : is_measured && access->target_displacement <= 0 && bytes.low < 0)
        report_outside(access, rma, has_shape && !rma->attachments ? &shape : NULL);
}

static COLD void report_attachment(struct call *call, const char *problem, int64_t base)
{
    struct finding *finding = call_finding(call, RULE_INVALID_ARGUMENT);
    if (!finding)
        return;
    finding_message(finding, "%s: %s", call->function->name, problem);
    finding_detail(finding, "base is %#" PRIx64, base);
    finding_help(finding, "attach each byte once, and detach it by the base that attached it");
    finding_emit(finding);
}

void bounds_check_attachment(struct general *general, const struct attachments *attachments)
{
    struct call *call = &general->call;
    if (attachments->is_incomplete ||
        !(call_is(call, FN_Win_attach) || call_is(call, FN_Win_detach)))
        return;
    int64_t base = (intptr_t)general_pointer(general, ARG_base);
    const struct attachment *next = attachments_from(attachments, base);
    if (call_is(call, FN_Win_attach)) {
        int64_t size = general_integer(general, ARG_size);
        if (size > 0 && next && next->low < base + size)
            report_attachment(call, "the memory overlaps a region that is already attached", base);
    } else if (!attachments->has_had_empty && (!next || next->low != base)) {
        report_attachment(call, "base is not the start of an attached region", base);
    }
}

void bounds_check_arrived(const struct access_record *record)
{
    if (record->source != SOURCE_TARGET || record->origin == lifecycle.world_rank)
        return;
    /* Only an exact time proves that the origin knew of a detach. A second thread may have begun,
     * and detached memory, during a collective whose common time the origin knows. */
    clock_level level = clock_level_at(record->clock, order_process.id);
    bool is_threaded = record->window->group->is_threaded && peers_have_seen_threads();
    uint64_t known = level_is_exact(level) && !is_threaded ? level_time(level) : 0;
    int64_t gap;
    if (!attachments_find_gap(record->window->attachments, record_region(record), known, &gap))
        return;
    const char *name = functions[record->function].name;
    struct finding *finding = finding_begin(RULE_RMA_BOUNDS, name, record->stack);
    if (!finding)
        return;
    describe_gap(finding, name, record->window->window->rank, gap);
    describe_detach(finding, record->window, gap);
    finding_add_rank(finding, record->origin);
    finding_emit(finding);
}
