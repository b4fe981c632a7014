/* buffer-in-use for a load or store that was itself seen, by a probe or a watchpoint. */
#include "base/arch/processor.h"
#include "checks/overlap/overlap.h"

#include "base/hash_mix.h"
#include "base/lock.h"
#include "state/datatype/region.h"

#include <inttypes.h>

unsigned overlap_usages_closed_to(bool is_store)
{
    return USAGE_BIT(USAGE_WRITTEN) | USAGE_BIT(USAGE_RMA_WRITTEN) |
           (is_store ? USAGE_BIT(USAGE_READ) | USAGE_BIT(USAGE_RMA_READ) : 0);
}

__attribute__((no_sanitize_address)) bool overlap_may_blame(const struct pending_buffer *pending)
{
    return !pending->is_partitioned && !pending->is_reported && !pending->is_gone &&
           (!pending->frame_slot ||
            arch_plain_code_address(*pending->frame_slot) == pending->frame_return);
}

COLD struct finding *overlap_touch_finding(const struct pending_buffer *pending, uintptr_t address,
                                           bool is_store, enum severity severity,
                                           const struct stack *stack)
{
    struct finding *finding = finding_begin_as(RULE_BUFFER_IN_USE, severity, NULL, stack);
    if (!finding)
        return NULL;
    finding_message(finding, "the program %s a buffer that a pending %s owns",
                    is_store ? "writes to" : "reads", pending->function->name);
    struct element element;
    if (region_element_holding(pending->region, address, &element))
        finding_detail(finding, "%s: element %" PRId64 " (%s), which MPI may still %s",
                       pending->parameter, element.index, element.basic->name,
                       pending->access & ACCESS_WRITE ? "write" : "read");
    finding_related(finding, "pending operation started here", THIS_RANK, pending->stack);
    if (pending->is_rma)
        finding_help(finding, "first complete the call locally: flush it, wait for its request, or "
                              "close its epoch");
    return finding;
}

enum { SITE_BITS = 8 };

/* By the stack that starts an operation. */
static struct site {
    const struct stack *started_at;
    struct seen_store seen;
} sites[1 << SITE_BITS];
static struct lock sites_lock;

static struct site *lock_site(const struct pending_buffer *pending)
{
    lock_acquire(&sites_lock);
    struct site *site = &sites[hash_slot((uintptr_t)pending->stack, SITE_BITS)];
    if (site->started_at != pending->stack)
        *site = (struct site){.started_at = pending->stack};
    return site;
}

void overlap_note_store(const struct pending_buffer *pending, const struct stack *stack)
{
    lock_site(pending)->seen.stack = stack;
    lock_release(&sites_lock);
}

struct seen_store overlap_store_behind_change(const struct pending_buffer *pending)
{
    struct site *site = lock_site(pending);
    struct seen_store seen = site->seen;
    site->seen.is_late |= !seen.stack;
    site->seen.stack = seen.is_late ? NULL : seen.stack;
    lock_release(&sites_lock);
    return seen;
}
