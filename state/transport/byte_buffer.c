#include "state/transport/byte_buffer.h"

#include "report/rank.h"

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

NOINLINE void *peers_allocate(size_t size)
{
    void *bytes;
    PEERS_INSIST(bytes = calloc(1, size ? size : 1));
    return bytes;
}

NOINLINE void byte_buffer_grow(struct byte_buffer *buffer)
{
    PEERS_INSIST(vector_grow(&buffer->bytes, &buffer->capacity, buffer->size, 1));
}

void byte_buffer_free(struct byte_buffer *buffer)
{
    if (buffer->bytes)
        free(buffer->bytes);
    *buffer = (struct byte_buffer){0};
}

void byte_buffer_swap(struct byte_buffer *first, struct byte_buffer *second)
{
    struct byte_buffer kept = *first;
    *first = *second;
    *second = kept;
}
