/* Keeps the last freed blocks from the allocator for a while, so that a stale pointer does not look
 * like a new block. Each line that frees memory has a budget, which a busy one soon uses up. */
#pragma once

#include "base/hash_mix.h"
#include "base/macros.h"
#include "state/memory/heap.h"

enum { QUARANTINE_SITE_BITS = 12 };

extern _Atomic uint16_t quarantine_spent[1 << QUARANTINE_SITE_BITS]
    __attribute__((visibility("hidden")));

static inline _Atomic uint16_t *quarantine_spent_at(const void *return_address)
{
    return &quarantine_spent[hash_slot((uintptr_t)return_address, QUARANTINE_SITE_BITS)];
}

static inline bool quarantine_has_budget(const void *return_address)
{
    return PEEK(*quarantine_spent_at(return_address)) != UINT16_MAX;
}

/* For a block that has left the table. False if the caller is to free it. The budget is spent even
 * without `may_keep`, which is only for blocks of glibc's allocator. */
bool quarantine_take(const struct block *block, const void *return_address, bool may_keep);
/* Frees the block now if it is here. The allocator then sees a second free for what it is. */
void quarantine_evict(const void *pointer);
/* The block that is being kept at this address. */
bool quarantine_find(uintptr_t address, struct block *block);
