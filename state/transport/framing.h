/* Framing for all that ranks send each other: a run of bytes is a sequence of chunks, each with a
 * tag and a size. Chunks start at multiples of 8, so their contents can be read in place as
 * structs, or as further chunks. */
#pragma once

#include "state/transport/byte_buffer.h"

#include <stdint.h>

struct chunk {
    uint32_t size; /* of `bytes`, without the padding after them */
    uint32_t tag;  /* the writer's choice: a kind, a topic or an addressee */
    char bytes[];
};

/* The room that a chunk with `size` bytes of contents takes up. */
static inline size_t chunk_length(size_t size)
{
    return sizeof(struct chunk) + ((size + 7) & ~(size_t)7);
}

/* Adds a chunk, and returns its contents for the caller to fill in. */
static inline void *chunk_add(struct byte_buffer *buffer, uint32_t tag, size_t size)
{
    struct chunk *chunk = byte_buffer_extend(buffer, chunk_length(size));
    memset((char *)chunk + chunk_length(size) - 8, 0, 8);
    *chunk = (struct chunk){(uint32_t)size, tag};
    return chunk->bytes;
}

static inline void chunk_append(struct byte_buffer *buffer, uint32_t tag, const void *bytes,
                                size_t size)
{
    void *contents = chunk_add(buffer, tag, size);
    if (size)
        memcpy(contents, bytes, size);
}

static inline void chunk_copy(struct byte_buffer *buffer, const struct chunk *chunk)
{
    byte_buffer_append(buffer, chunk, chunk_length(chunk->size));
}

/* For contents of unknown size: what is appended between these two calls makes one chunk. Pass the
 * result of the first to the second. An empty chunk is taken out again. */
static inline size_t chunk_begin(struct byte_buffer *buffer, uint32_t tag)
{
    chunk_add(buffer, tag, 0);
    return buffer->size - sizeof(struct chunk);
}

static inline void chunk_end(struct byte_buffer *buffer, size_t begin)
{
    size_t size = buffer->size - begin - sizeof(struct chunk);
    ((struct chunk *)(buffer->bytes + begin))->size = (uint32_t)size;
    byte_buffer_append(buffer, &(uint64_t){0}, -size % 8);
    if (size == 0)
        buffer->size = begin;
}

/* The chunk after `previous`, or the first if that is NULL. NULL if no whole chunk is left. */
static inline const struct chunk *chunk_next(const void *bytes, size_t size,
                                             const struct chunk *previous)
{
    size_t at = previous ? (size_t)((const char *)previous - (const char *)bytes) +
                               chunk_length(previous->size)
                         : 0;
    if (!bytes || size - at < sizeof(struct chunk))
        return NULL;
    const struct chunk *chunk = (const void *)((const char *)bytes + at);
    return chunk_length(chunk->size) <= size - at ? chunk : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared */
#define CHUNK_EACH(name, bytes, size)                                                              \
    for (const struct chunk *name = NULL; (name = chunk_next(bytes, size, name));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The first chunk with that tag, or NULL. */
static inline const struct chunk *chunk_find(const void *bytes, size_t size, uint32_t tag)
{
    const struct chunk *chunk = chunk_next(bytes, size, NULL);
    while (chunk && chunk->tag != tag)
        chunk = chunk_next(bytes, size, chunk);
    return chunk;
}

/* Goes through the contents of the chunks that have one tag. NULL comes before and after them. */
static inline const void *chunk_next_tagged(const struct byte_buffer *buffer, uint32_t tag,
                                            const void *previous)
{
    const struct chunk *chunk = previous ? (const struct chunk *)previous - 1 : NULL;
    do
        chunk = chunk_next(buffer->bytes, buffer->size, chunk);
    while (chunk && chunk->tag != tag);
    return chunk ? chunk->bytes : NULL;
}
