#include "checks/watchpoints/hits.h"

#include "checks/overlap/overlap.h"
#include "checks/rma/loads_stores.h"
#include "state/datatype/intersection.h"
#include "state/rma/rma_window.h"
#include "state/thread.h"
#include "symbols/python.h"

static bool holds(const struct pending_buffer *pending, uintptr_t address)
{
    return region_intersects_range(pending->region, address, address + 1, NULL);
}

/* Copies it, with a reference to its type, and returns the original; or NULL. */
static const void *find_buffer(uintptr_t address, bool is_store, struct pending_buffer *copy)
{
    PENDING_EACH (pending, overlap_usages_closed_to(is_store), address, address + 1) {
        if (pending->thread != this_thread || !overlap_may_blame(pending) ||
            !holds(pending, address))
            continue;
        /* The store will not be found a second time, by its effect. */
        if (is_store)
            pending->watch.length = 0;
        *copy = *pending;
        datatype_retain(copy->region.type);
        return pending;
    }
    return NULL;
}

static bool holds_all(const struct pending_buffer *pending, const struct arch_access *access)
{
    for (unsigned i = 0; i < access->bytes; i++)
        if (!holds(pending, access->address + i))
            return false;
    return true;
}

/* A load that also covers other memory may be meant for that alone. */
static bool judge_touch(const struct accessor *accessor, const struct pending_buffer *pending,
                        uintptr_t address, struct call *call)
{
    const struct arch_access *access = &accessor->access;
    bool is_widened = !access->is_store && !holds_all(pending, access);
    if ((is_widened && (access->use != LOAD_USED || !access->uses_all_bytes)) ||
        accessor_is_linked_runtime(accessor))
        return false;
    if (pending->access == ACCESS_READ) {
        overlap_note_store(pending, accessor->stack);
        return true;
    }
    bool is_proven = !is_widened && access->use == LOAD_USED;
    struct finding *finding =
        overlap_touch_finding(pending, address, access->is_store,
                              is_proven ? SEVERITY_ERROR : SEVERITY_WARNING, accessor->stack);
    if (!finding)
        return is_proven;
    finding_detail(finding, "a hardware watchpoint saw the %s",
                   access->is_store ? "store" : "load");
    if (!is_proven)
        finding_detail(finding, "the compiler may have %s it; `mpiguard cc` or -O0 would tell",
                       is_widened ? "widened" : "hoisted");
    if (python_is_present) /* the script has moved on since */
        finding_background(finding, "before this call", call_stack(call));
    finding_emit(finding);
    return is_proven;
}

/* Another thread's call may have ended the epoch since the hit. */
static void record_in_window(const struct accessor *accessor, uintptr_t address)
{
    const struct arch_access *access = &accessor->access;
    if (thread_count > 1 || access->use != LOAD_USED || !access->uses_all_bytes ||
        !rma_windows_are_near(address, address + 1))
        return;
    loads_stores_add_sample(&(struct access_record){
        .low = (int64_t)access->address,
        .high = (int64_t)(access->address + access->bytes),
        .stack = accessor->stack,
        .kind = access->is_store ? RECORD_WRITE : RECORD_READ,
        .source = SOURCE_PROGRAM,
        .is_sampled = true,
        .may_poll = access->may_poll,
    });
}

void hits_judge(struct hits *hits, const struct watch_hit *hit, struct call *call)
{
    struct accessor *accessor = &hits->accessor;
    if (!accessor_find(hit, accessor))
        return;
    struct pending_buffer pending;
    const void *original = find_buffer(hit->address, accessor->access.is_store, &pending);
    if (original) {
        if (original != hits->blamed && judge_touch(accessor, &pending, hit->address, call))
            hits->blamed = original;
        datatype_release(pending.region.type);
    }
    record_in_window(accessor, hit->address);
}
