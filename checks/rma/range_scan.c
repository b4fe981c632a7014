#include "checks/rma/range_scan.h"

#include "checks/overlap/overlap.h"
#include "state/datatype/intersection.h"
#include "state/pending/pending_buffer.h"
#include "state/rma/attachments.h"
#include "state/rma/rma_window.h"

#include <sys/param.h>

enum { WINDOW_VISITS = 16, PENDING_VISITS = 256, NEARBY_BYTES = 4096 };

static void narrow(struct uniform_range *range, uintptr_t address, uintptr_t low, uintptr_t high)
{
    range->is_window |= low <= address && address < high;
    const uintptr_t edges[] = {low, high};
    for (unsigned i = 0; i < LENGTH_OF(edges); i++) {
        if (edges[i] <= address && edges[i] > range->low)
            range->low = edges[i];
        else if (edges[i] > address && edges[i] < range->high)
            range->high = edges[i];
    }
}

struct uniform_range range_scan_windows(uintptr_t address)
{
    struct uniform_range range = {0, INTPTR_MAX, .generation = uniform_range_generation};
    lock_acquire(&order_lock);
    unsigned visits = 0;
    INTERVALS_EACH (node, &rma_window_spans, range.low, range.high) {
        const struct rma_window *rma = CONTAINER_OF(node, struct rma_window, span);
        /* They come from below. A smaller range saves visiting them all. */
        if (++visits > WINDOW_VISITS)
            range.low += (address - range.low) / 2;
        uintptr_t base = (uintptr_t)rma->window->base;
        for (int rank = 0; rma->segments && rank < rma->window->size; rank++)
            narrow(&range, address, rma->segments[rank].low, rma->segments[rank].high);
        if (!rma->attachments) {
            narrow(&range, address, base, base + rma->window->bytes);
            continue;
        }
        __auto_type live = &rma->attachments->live;
        const struct attachment *next = attachments_from(rma->attachments, (int64_t)address);
        size_t index = next ? (size_t)(next - live->items) : live->count;
        for (size_t i = index > 0 ? index - 1 : 0; i <= index && i < live->count; i++)
            narrow(&range, address, live->items[i].low, live->items[i].high);
    }
    lock_release(&order_lock);
    return range;
}

/* Makes the range end at a pending buffer near the access [low, high), which does not touch it. */
static void exclude(struct uniform_range *range, const struct pending_buffer *pending,
                    uintptr_t low, uintptr_t high)
{
    uintptr_t next = pending->low;
    if (pending->high <= low) {
        range->low = MAX(range->low, pending->high);
        return;
    }
    if (pending->low < high) {
        /* The access lies in a gap of the buffer's datatype. */
        range->low = low;
        if (!region_intersects_range(pending->region, high, pending->high, &next))
            return;
    }
    range->high = MIN(range->high, next);
}

/* False if it gave up, after looking at `limit` buffers. */
static bool scan_pending_buffers(const struct program_access *access, struct uniform_range *range,
                                 int limit)
{
    uintptr_t low = access->address, high = low + access->size, first_touched = 0;
    struct pending_buffer touched = {0};
    PENDING_EACH (pending, overlap_usages_closed_to(access->is_store), range->low, range->high) {
        if (limit-- == 0)
            return false;
        if (!overlap_may_blame(pending))
            continue;
        if (pending->low < high && low < pending->high &&
            region_intersects_range(pending->region, low, high, &first_touched)) {
            pending->is_reported = true;
            touched = *pending;
            break;
        }
        exclude(range, pending, low, high);
    }
    if (touched.function) {
        struct finding *finding =
            overlap_touch_finding(&touched, first_touched, access->is_store, SEVERITY_ERROR,
                                  stack_capture(access->return_address, access->frame));
        if (finding)
            finding_emit(finding);
        *range = (struct uniform_range){low, high, .is_window = range->is_window};
    }
    return true;
}

void range_scan_pending_buffers(const struct program_access *access, struct uniform_range *range)
{
    if (scan_pending_buffers(access, range, PENDING_VISITS))
        return;
    range->low = MAX(range->low, access->address - MIN(access->address, NEARBY_BYTES));
    range->high = MIN(range->high, access->address + access->size + NEARBY_BYTES);
    scan_pending_buffers(access, range, INT32_MAX);
}
