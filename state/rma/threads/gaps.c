#include "state/rma/threads/gaps.h"

#include "state/transport/stack_dictionary.h"

enum { MAX_GAPS = 1024, UNKNOWN_GAP = UINT8_MAX };
enum { TAG_FACTS, TAG_CALL, TAG_ORIGINS };

static VECTOR(struct thread_gap) own, received;

uint8_t thread_gaps_add(struct thread_gap gap)
{
    VECTOR_EACH (known, &own)
        if (known->call == gap.call && known->facts.is_late == gap.facts.is_late &&
            known->origins[0] == gap.origins[0] && known->origins[1] == gap.origins[1])
            return known->facts.number;
    gap.facts.number = (uint8_t)(own.count + 1);
    return gap.facts.number < UNKNOWN_GAP && VECTOR_PUSH(&own, gap) ? gap.facts.number
                                                                    : UNKNOWN_GAP;
}

static const struct thread_gap *find(int origin, uint8_t number)
{
    if (number != NO_GAP && number <= own.count && own.items[0].facts.origin == origin)
        return &own.items[number - 1];
    VECTOR_EACH (gap, &received)
        if (gap->facts.origin == origin && gap->facts.number == number)
            return gap;
    return NULL;
}

const struct thread_gap *thread_gap_of(const struct access_record *record)
{
    return find(record->origin, record->gap);
}

bool thread_gap_write(struct byte_buffer *into, uint32_t tag, unsigned number)
{
    if (number > own.count)
        return false;
    const struct thread_gap *gap = &own.items[number - 1];
    struct byte_buffer parts = {0};
    chunk_append(&parts, TAG_FACTS, &gap->facts, sizeof gap->facts);
    stack_dictionary_write(&parts, TAG_CALL, gap->call, STACK_IN_FULL);
    for (unsigned i = 0; i < LENGTH_OF(gap->origins); i++)
        stack_dictionary_write(&parts, TAG_ORIGINS + i, gap->origins[i], STACK_IN_FULL);
    chunk_append(into, tag, parts.bytes, parts.size);
    byte_buffer_free(&parts);
    return true;
}

void thread_gap_read(const struct chunk *chunk)
{
    struct thread_gap gap;
    const struct chunk *facts = chunk_find(chunk->bytes, chunk->size, TAG_FACTS);
    if (!facts)
        return;
    memcpy(&gap.facts, facts->bytes, sizeof gap.facts);
    if (received.count == MAX_GAPS || find(gap.facts.origin, gap.facts.number))
        return;
    gap.call = stack_dictionary_read(chunk_find(chunk->bytes, chunk->size, TAG_CALL));
    for (unsigned i = 0; i < LENGTH_OF(gap.origins); i++)
        gap.origins[i] =
            stack_dictionary_read(chunk_find(chunk->bytes, chunk->size, TAG_ORIGINS + i));
    (void)VECTOR_PUSH(&received, gap);
}
