/* Validation is slow, so each thread caches the buffers that have passed it, by address and by call
 * site. The thread must have its memory_thread_cache. */
#pragma once

#include "checks/memory/validation.h"
#include "state/memory/thread_cache.h"

static inline uint64_t cache_site_of(const struct call *call, const struct call *described,
                                     const struct buffer *buffer)
{
    return (uintptr_t)call->return_address ^ ((uintptr_t)buffer - (uintptr_t)described) << 48;
}

/* One array may be sent with many types. */
static inline struct valid_buffer *cached_by_address(uint64_t site, struct region region)
{
    uint64_t key = (uintptr_t)region.address ^ site ^ site << 20 ^ region.type->serial << 32;
    return &memory_thread_cache->valid_by_address[hash_slot(key, BY_ADDRESS_BITS)];
}

static inline struct valid_buffer *cached_by_site(uint64_t site)
{
    return &memory_thread_cache->valid_by_site[hash_slot(site, BY_SITE_BITS)];
}

static inline bool cache_is_current(const struct valid_buffer *valid, uint64_t site,
                                    unsigned access, const struct datatype *type)
{
    return valid->site == site && valid->type_serial == type->serial &&
           !(access & ~valid->access) && valid->counted == PEEK(*valid->counter);
}

static inline bool cache_applies(const struct valid_buffer *valid, struct call *call, uint64_t site,
                                 unsigned access, const struct datatype *type)
{
    return cache_is_current(valid, site, access, type) &&
           (!valid->stack || valid->stack == call_stack(call));
}

static inline bool cache_object_holds(const struct valid_buffer *valid, uintptr_t low,
                                      uintptr_t high)
{
    return valid->object_low <= low && high <= valid->object_high && !(low & valid->alignment_mask);
}

/* The entry for this very region, or NULL. */
static inline struct valid_buffer *cache_find(struct call *call, uint64_t site, unsigned access,
                                              struct region region)
{
    struct valid_buffer *valid = cached_by_address(site, region);
    bool is_same = valid->address == region.address && valid->count == region.count;
    return is_same && cache_applies(valid, call, site, access, region.type) ? valid : NULL;
}

/* Accepts a region that lies in the same object as an earlier one. NULL if it needs validation. */
struct valid_buffer *cache_extend(struct call *call, uint64_t site, unsigned access,
                                  struct region region);

/* The counters of changes, as they were before a validation. */
struct generation {
    uint64_t of_heap, of_mappings;
};

/* NULL unless the buffer is one region, and has data. `is_typical` is false if other parts of its
 * object need a validation of their own. */
struct valid_buffer *cache_add(struct call *call, uint64_t site, const struct buffer *buffer,
                               const struct validation *result, struct generation generation,
                               bool is_typical);
