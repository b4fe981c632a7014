/* Buffers that were found to be sound, so that the next call with one needs no survey. */
#pragma once

#include "base/hash_mix.h"
#include "checks/memory/survey.h"
#include "state/datatype/region.h"
#include "state/memory/thread_cache.h"

/* The counters of changes, read before a survey. */
struct epoch {
    uint64_t of_heap, of_mappings;
};

static inline struct epoch epoch_now(void)
{
    return (struct epoch){heap->changes, heap->map_event_count};
}

static inline struct approval *approval_by_address(struct thread_cache *cache,
                                                   const struct call *call, const char *address)
{
    uint64_t hash = hash_mix((uintptr_t)address ^ (uintptr_t)call->return_address << 20);
    return &cache->approvals_by_address[hash >> (64 - APPROVAL_BITS)];
}

static inline bool approval_stands(const struct approval *approval, struct call *call,
                                   unsigned access, const struct datatype *type)
{
    return approval->type_serial == type->serial && !(access & ~approval->access) &&
           approval->counted == atomic_load_explicit(approval->counter, memory_order_relaxed) &&
           (!approval->stack || approval->stack == call_stack(call));
}

/* The approval of this very region, or NULL. */
static inline struct approval *approval_find(struct thread_cache *cache, struct call *call,
                                             unsigned access, struct region region)
{
    struct approval *approval = approval_by_address(cache, call, region.address);
    return approval->address == region.address && approval->count == region.count &&
                   approval_stands(approval, call, access, region.type)
               ? approval
               : NULL;
}

/* Approves a region that lies in the same object as an earlier one. NULL if it needs a survey. */
struct approval *approval_extend(struct call *call, const struct buffer *buffer,
                                 struct region region);

/* NULL if the region has no data. */
struct approval *approval_grant(struct call *call, const struct buffer *buffer,
                                struct region region, const struct survey *survey,
                                struct epoch epoch);
