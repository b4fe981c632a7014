/* A piggyback that loads nothing has no chunk. An empty chunk stands for data that is lost. */
#include "state/transport/piggyback.h"

#include "report/rank.h"
#include "state/transport/channel.h"

static struct registration {
    const struct piggyback *piggyback;
    bool is_job_wide;
    VECTOR(struct peer_group *) groups;
} registrations[PIGGYBACK_COUNT];

unsigned piggybacks_enabled;

/* Grows whenever a piggyback is enabled or disabled. */
static uint64_t generation = 1;

void piggyback_define(enum piggyback_kind kind, const struct piggyback *piggyback)
{
    registrations[kind].piggyback = piggyback;
}

void piggyback_enable(enum piggyback_kind kind, const struct piggyback *piggyback,
                      struct peer_group *group)
{
    peers_lock();
    piggyback_define(kind, piggyback);
    piggybacks_enabled |= 1U << kind;
    generation++;
    registrations[kind].is_job_wide |= !group;
    if (group) {
        peer_group_retain(group);
        PEERS_PUSH(&registrations[kind].groups, group);
        channel_flush_all(); /* from now on, members wait for the record of each message */
    }
    peers_unlock();
}

void piggyback_disable(enum piggyback_kind kind, struct peer_group *group)
{
    struct registration *registration = &registrations[kind];
    peers_lock();
    generation++;
    registration->is_job_wide &= group != NULL;
    VECTOR_EACH (listed, &registration->groups) {
        if (*listed == group) {
            *listed = registration->groups.items[--registration->groups.count];
            peer_group_release(group);
            break;
        }
    }
    if (!registration->is_job_wide && registration->groups.count == 0)
        piggybacks_enabled &= ~(1U << kind);
    peers_unlock();
}

void piggybacks_agree(unsigned enabled_everywhere)
{
    static const char *const names[PIGGYBACK_COUNT] = {"ordering of one-sided calls",
                                                       "verification of moved data",
                                                       "definedness of received data"};
    static const enum rule rules[PIGGYBACK_COUNT] = {RULE_RMA_RACE, RULE_WRONG_RESULT,
                                                     RULE_MEMCHECK};
    for (enum piggyback_kind kind = 0; kind < PIGGYBACK_COUNT; kind++) {
        if (registrations[kind].is_job_wide && !(enabled_everywhere & (1U << kind))) {
            piggyback_disable(kind, NULL);
            rank_note_unchecked(RULES(rules[kind]), names[kind], "not every rank has that option");
        }
    }
}

static bool is_enabled_with(int world_rank)
{
    for (enum piggyback_kind kind = 0; kind < PIGGYBACK_COUNT; kind++) {
        if (registrations[kind].is_job_wide)
            return true;
        VECTOR_EACH (group, &registrations[kind].groups)
            if (peer_group_member(*group, world_rank) >= 0)
                return true;
    }
    return false;
}

bool piggybacks_expected_from(int world_rank)
{
    struct peer *peer = peer_of(world_rank);
    if (peer->piggybacks.generation != generation) {
        peer->piggybacks.generation = generation;
        peer->piggybacks.are_expected = is_enabled_with(world_rank);
    }
    return peer->piggybacks.are_expected;
}

void piggybacks_load(struct call *call, struct byte_buffer *into)
{
    static struct byte_buffer data;
    for (enum piggyback_kind kind = 0; kind < PIGGYBACK_COUNT; kind++) {
        if (!piggyback_is_enabled(kind))
            continue;
        data.size = 0;
        registrations[kind].piggyback->load(call, &data);
        if (data.size)
            chunk_append(into, kind, data.bytes, data.size);
    }
}

void piggybacks_expand(int sender, const void *bytes, size_t size, struct byte_buffer *into)
{
    static struct byte_buffer data;
    CHUNK_EACH (chunk, bytes, size) {
        const struct piggyback *piggyback = registrations[chunk->tag].piggyback;
        if (!piggyback || !piggyback->expand) {
            chunk_copy(into, chunk);
            continue;
        }
        data.size = 0;
        piggyback->expand(sender, chunk->bytes, chunk->size, &data);
        if (data.size)
            chunk_append(into, chunk->tag, data.bytes, data.size);
    }
}

static void append_merged(struct byte_buffer *into, const struct chunk *first,
                          const struct chunk *second)
{
    static struct byte_buffer data;
    const struct piggyback *piggyback = registrations[first->tag].piggyback;
    bool is_lost = !piggyback || !first->size || !second->size;
    data.size = 0;
    if (!is_lost) {
        byte_buffer_append(&data, first->bytes, first->size);
        (piggyback->merge ? piggyback->merge : byte_buffer_append)(&data, second->bytes,
                                                                   second->size);
    }
    if (is_lost || data.size)
        chunk_append(into, first->tag, data.bytes, data.size);
}

static NOINLINE void merge_chunks(struct byte_buffer *into, size_t offset, const void *bytes,
                                  size_t size)
{
    static struct byte_buffer merged;
    /* Both have their chunks in the order of the kinds. */
    const char *ours = into->bytes + offset;
    const struct chunk *first = chunk_next(ours, into->size - offset, NULL);
    const struct chunk *second = chunk_next(bytes, size, NULL);
    merged.size = 0;
    while (first || second) {
        bool takes_first = first && (!second || first->tag <= second->tag);
        bool takes_second = second && (!first || second->tag <= first->tag);
        if (takes_first && takes_second)
            append_merged(&merged, first, second);
        else
            chunk_copy(&merged, takes_first ? first : second);
        first = takes_first ? chunk_next(ours, into->size - offset, first) : first;
        second = takes_second ? chunk_next(bytes, size, second) : second;
    }
    into->size = offset;
    byte_buffer_append(into, merged.bytes, merged.size);
}

void piggybacks_merge(struct byte_buffer *into, size_t offset, const void *bytes, size_t size)
{
    struct chunk *ours = (struct chunk *)(into->bytes + offset);
    const struct chunk *theirs = bytes;
    bool are_alike = into->size - offset == size && chunk_length(theirs->size) == size &&
                     ours->size == theirs->size && ours->tag == theirs->tag;
    const struct piggyback *piggyback = are_alike ? registrations[ours->tag].piggyback : NULL;
    if (!piggyback || !piggyback->merge_in_place ||
        !piggyback->merge_in_place(ours->bytes, theirs->bytes, ours->size))
        merge_chunks(into, offset, bytes, size);
}

void piggybacks_preview(struct call *call, const struct byte_buffer *data)
{
    CHUNK_EACH (chunk, data->bytes, data->size) {
        const struct piggyback *piggyback = registrations[chunk->tag].piggyback;
        if (chunk->size && piggyback && piggyback->preview)
            piggyback->preview(call, chunk->bytes, chunk->size);
    }
}

void piggybacks_unload(struct call *call, const MPI_Status *status, const struct byte_buffer *data,
                       bool is_probe)
{
    for (enum piggyback_kind kind = 0; kind < PIGGYBACK_COUNT; kind++) {
        const struct piggyback *piggyback = registrations[kind].piggyback;
        if (!piggyback || (is_probe && !piggyback->goes_with_probes))
            continue;
        const struct chunk *chunk = data ? chunk_find(data->bytes, data->size, kind) : NULL;
        if (chunk)
            piggyback->unload(call, status, chunk->size ? chunk->bytes : NULL, chunk->size);
        else if (piggyback_is_enabled(kind))
            piggyback->unload(call, status, data ? "" : NULL, 0);
    }
}
