#include "state/peers/parcel.h"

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

void parcel_grow(struct parcel *parcel)
{
    while (!vector_grow(&parcel->bytes, &parcel->capacity, parcel->size, 1))
        peers_spend_reserve();
}

void parcel_free(struct parcel *parcel)
{
    if (parcel->bytes)
        free(parcel->bytes);
    *parcel = (struct parcel){0};
}

void parcel_swap(struct parcel *first, struct parcel *second)
{
    struct parcel kept = *first;
    *first = *second;
    *second = kept;
}
