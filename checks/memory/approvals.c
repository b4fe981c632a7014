#include "checks/memory/approvals.h"

static struct approval *approval_by_site(const struct call *call, const struct buffer *buffer)
{
    uint64_t hash = hash_mix((uintptr_t)call->return_address ^ (uintptr_t)buffer << 20);
    return &memory_thread_cache->approvals_by_site[hash >> (64 - SITE_APPROVAL_BITS)];
}

static void place(struct approval *approval, struct region region, uintptr_t low, uintptr_t high)
{
    approval->address = region.address;
    approval->count = region.count;
    approval->is_run = region_is_run(region);
    approval->has_fresh_pages = approval->object_has_fresh_pages;
    approval->low = low;
    approval->high = high;
}

static bool reaches(const struct approval *approval, uintptr_t low, uintptr_t high)
{
    return approval->object_low <= low && high <= approval->object_high;
}

struct approval *approval_extend(struct call *call, const struct buffer *buffer,
                                 struct region region)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high))
        return NULL;
    struct approval *approval = approval_by_address(memory_thread_cache, call, region.address);
    if (!reaches(approval, low, high) ||
        !approval_stands(approval, call, buffer->access, region.type)) {
        const struct approval *at_site = approval_by_site(call, buffer);
        if (!reaches(at_site, low, high) ||
            !approval_stands(at_site, call, buffer->access, region.type))
            return NULL;
        *approval = *at_site;
    }
    place(approval, region, low, high);
    return approval;
}

/* Would the survey have ended the same way anywhere else in this storage? */
static bool is_alike_throughout(const struct storage *storage)
{
    if (storage->kind == STORAGE_MAPPING)
        return !storage->may_hold_blocks;
    return storage->kind < STORAGE_FRAME && shape_is_uniform(storage->variable.shape);
}

struct approval *approval_grant(struct call *call, const struct buffer *buffer,
                                struct region region, const struct survey *survey,
                                struct epoch epoch)
{
    uintptr_t low, high;
    if (region.count <= 0 || !region_span(region, &low, &high))
        return NULL;
    const struct storage *storage = &survey->storage;
    bool is_alike = survey->is_in_one_storage && is_alike_throughout(storage);
    /* Variables outlast the heap blocks that come and go. */
    bool is_variable =
        survey->is_in_one_storage && (storage->owner || storage->kind == STORAGE_GLOBAL);
    struct approval approval = {
        .type_serial = region.type->serial,
        .counter = is_variable ? &heap->map_event_count : &heap->changes,
        .counted = is_variable ? epoch.of_mappings : epoch.of_heap,
        .stack = survey->is_on_stack ? call_stack(call) : NULL,
        .access = buffer->access | ACCESS_READ,
        .object_has_fresh_pages = survey->has_fresh_pages,
        .is_scanned = survey->is_scanned,
        .object_low = is_alike ? storage->low : 0,
        .object_high = is_alike ? storage->high : 0,
    };
    place(&approval, region, low, high);
    *approval_by_site(call, buffer) = approval;
    struct approval *slot = approval_by_address(memory_thread_cache, call, region.address);
    *slot = approval;
    return slot;
}
