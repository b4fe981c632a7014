/* A free list of records of one size, for those made in every call. The caller does the locking. */
#pragma once

#include <stdlib.h>

enum { POOL_MAX_SPARE = 1024 };

struct pool {
    void *first;
    unsigned spare_count;
};

/* A new record is zeroed. A reused one is as it was left, but for its first pointer's worth. NULL
 * if memory ran out. */
static inline void *pool_take(struct pool *pool, size_t size)
{
    void *record = pool->first;
    if (!record)
        return calloc(1, size);
    __builtin_memcpy(&pool->first, record, sizeof pool->first);
    pool->spare_count--;
    return record;
}

static inline void pool_give(struct pool *pool, void *record)
{
    if (pool->spare_count == POOL_MAX_SPARE) {
        free(record);
        return;
    }
    __builtin_memcpy(record, &pool->first, sizeof pool->first);
    pool->first = record;
    pool->spare_count++;
}
