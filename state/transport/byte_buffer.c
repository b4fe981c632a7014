#include "state/transport/byte_buffer.h"

#include "base/macros.h"
#include "base/vector.h"
#include "report/rank.h"

#include <stdlib.h>

enum { RESERVE_BYTES = 1 << 20 };

bool peers_memory_is_short;
static void *reserve;

void peers_reserve_memory(void)
{
    reserve = malloc(RESERVE_BYTES);
}

COLD void peers_spend_reserve(void)
{
    if (peers_memory_is_short) {
        rank_note_unchecked(RULES_ALL, "the job",
                            "memory ran out while other ranks waited for this one");
        rank_end_job();
    }
    peers_memory_is_short = true;
    free(reserve);
    rank_note_unchecked(RULES_OF_MESSAGES, "matching of messages", "memory ran out");
}

void *peers_allocate(size_t size)
{
    void *bytes;
    while (UNLIKELY(!(bytes = calloc(1, size ? size : 1))))
        peers_spend_reserve();
    return bytes;
}

void byte_buffer_grow(struct byte_buffer *byte_buffer)
{
    while (!vector_grow(&byte_buffer->bytes, &byte_buffer->capacity, byte_buffer->size, 1))
        peers_spend_reserve();
}

void byte_buffer_free(struct byte_buffer *byte_buffer)
{
    if (byte_buffer->bytes)
        free(byte_buffer->bytes);
    *byte_buffer = (struct byte_buffer){0};
}

void byte_buffer_swap(struct byte_buffer *first, struct byte_buffer *second)
{
    struct byte_buffer kept = *first;
    *first = *second;
    *second = kept;
}
