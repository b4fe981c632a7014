/* A growing run of bytes, and allocation that does not fail, for all that crosses ranks. */
#pragma once

#include "base/macros.h"
#include "base/pool.h"
#include "base/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Starts as {0}. `bytes` is aligned as by malloc. */
struct byte_buffer {
    char *bytes;
    size_t size, capacity;
};

/* Makes its capacity cover its size. */
void byte_buffer_grow(struct byte_buffer *buffer);

/* Returns the `size` new bytes at the end, unwritten. */
static inline void *byte_buffer_extend(struct byte_buffer *buffer, size_t size)
{
    size_t old_size = buffer->size;
    buffer->size += size;
    if (UNLIKELY(buffer->size > buffer->capacity || !buffer->bytes))
        byte_buffer_grow(buffer);
    return buffer->bytes + old_size;
}

static inline void byte_buffer_append(struct byte_buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(byte_buffer_extend(buffer, size), bytes, size);
}

void byte_buffer_free(struct byte_buffer *buffer);
void byte_buffer_swap(struct byte_buffer *first, struct byte_buffer *second);

/* Zeroed memory, never NULL: other ranks wait for this one, so it cannot simply stop taking part.
 * The first failure frees a reserve, and sets peers_memory_is_short. */
void *peers_allocate(size_t size);
void peers_reserve_memory(void);
extern bool peers_memory_is_short;

/* After an allocation has failed, and before it is tried again. The second time ends the job. */
void peers_spend_reserve(void);

/* Repeats an allocation that yields false on failure, such as VECTOR_PUSH, until it succeeds. */
#define PEERS_INSIST(attempt)                                                                      \
    while (UNLIKELY(!(attempt)))                                                                   \
    peers_spend_reserve()

#define PEERS_PUSH(vector, ...) PEERS_INSIST(VECTOR_PUSH(vector, __VA_ARGS__))

static inline void *peers_take(struct pool *pool, size_t size)
{
    return pool->first ? pool_take(pool, size) : peers_allocate(size);
}

/* Repeats a uthash macro that adds `item`, until its table has had the memory for that. */
#define PEERS_HASH_INSIST(item, addition)                                                          \
    PEERS_INSIST(({                                                                                \
        addition;                                                                                  \
        (item)->hh.tbl;                                                                            \
    }))

/* HASH_FIND_OR_ADD, after which `item` is never NULL. */
#define PEERS_FIND_OR_ADD(table, field, wanted, item)                                              \
    ({                                                                                             \
        bool is_new_;                                                                              \
        PEERS_INSIST((is_new_ = HASH_FIND_OR_ADD(table, field, wanted, item)) || (item));          \
        is_new_;                                                                                   \
    })
