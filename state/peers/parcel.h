/* A growing run of bytes, and the memory behind all that crosses ranks. */
#pragma once

#include "base/macros.h"
#include "base/pool.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Starts as {0}. `bytes` is aligned as by malloc. */
struct parcel {
    char *bytes;
    size_t size, capacity;
};

/* Makes its capacity cover its size. */
void parcel_grow(struct parcel *parcel);

/* Returns the `size` new bytes at the end, unwritten. */
static inline void *parcel_extend(struct parcel *parcel, size_t size)
{
    size_t old_size = parcel->size;
    parcel->size += size;
    if (UNLIKELY(parcel->size > parcel->capacity || !parcel->bytes))
        parcel_grow(parcel);
    return parcel->bytes + old_size;
}

static inline void parcel_append(struct parcel *parcel, const void *bytes, size_t size)
{
    if (size)
        memcpy(parcel_extend(parcel, size), bytes, size);
}

void parcel_free(struct parcel *parcel);
void parcel_swap(struct parcel *first, struct parcel *second);

/* The items of a parcel that serves as an array. It must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared */
#define PARCEL_FOREACH(type, item, parcel)                                                         \
    for (__typeof__(type) *item = (void *)(parcel)->bytes;                                         \
         item && (char *)item < (parcel)->bytes + (parcel)->size; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Zeroed memory, never NULL: other ranks wait for this one, so it cannot simply drop out. The first
 * failure is met from a reserve, and sets peers_memory_is_short. */
void *peers_allocate(size_t size);
void peers_reserve_memory(void);
extern bool peers_memory_is_short;

/* After an allocation has failed, and before it is tried again. The second time ends the job. */
void peers_spend_reserve(void);

static inline void *peers_take(struct pool *pool, size_t size)
{
    return pool->first ? pool_take(pool, size) : peers_allocate(size);
}

/* Repeats a uthash macro that adds `item`, until its table has had the memory for that. */
#define PEERS_HASH_INSIST(item, addition)                                                          \
    do {                                                                                           \
        addition;                                                                                  \
        if (LIKELY((item)->hh.tbl))                                                                \
            break;                                                                                 \
        peers_spend_reserve();                                                                     \
    } while (true)
