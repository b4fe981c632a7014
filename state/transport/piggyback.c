#include "state/transport/piggyback.h"

#include "report/rank.h"
#include "state/transport/channel.h"

/* The piggyback data of all piggybacks is a run of these, in the order of their kinds. */
struct entry {
    uint16_t kind;
    uint16_t is_spoilt; /* a rank that had to merge it could not */
    uint32_t size;
    char bytes[]; /* padded to 8 */
};

struct registration {
    const struct piggyback *piggyback;
    bool is_job_wide;
    struct byte_buffer groups; /* of struct peer_group * */
};

unsigned piggybacks_enabled;
static struct registration registrations[PIGGYBACK_COUNT];

static void update_enabled(enum piggyback_kind kind)
{
    const struct registration *registration = &registrations[kind];
    piggybacks_enabled &= ~(1U << kind);
    if (registration->is_job_wide || registration->groups.size)
        piggybacks_enabled |= 1U << kind;
}

void piggyback_define(enum piggyback_kind kind, const struct piggyback *piggyback)
{
    registrations[kind].piggyback = piggyback;
}

void piggyback_enable(enum piggyback_kind kind, const struct piggyback *piggyback,
                      struct peer_group *group)
{
    peers_lock();
    piggyback_define(kind, piggyback);
    if (group) {
        peer_group_retain(group);
        byte_buffer_append(&registrations[kind].groups, &group, sizeof(void *));
        channel_flush_all(); /* from now on, members wait for word of each message */
    } else {
        registrations[kind].is_job_wide = true;
    }
    update_enabled(kind);
    peers_unlock();
}

void piggyback_disable(enum piggyback_kind kind, struct peer_group *group)
{
    peers_lock();
    struct byte_buffer *groups = &registrations[kind].groups;
    registrations[kind].is_job_wide &= group != NULL;
    BYTE_BUFFER_EACH(struct peer_group *, listed, groups)
    {
        if (*listed == group) {
            groups->size -= sizeof(void *);
            memmove(listed, groups->bytes + groups->size, sizeof(void *));
            peer_group_release(group);
            break;
        }
    }
    update_enabled(kind);
    peers_unlock();
}

bool piggyback_is_enabled(enum piggyback_kind kind)
{
    return piggybacks_enabled & (1U << kind);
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

bool piggybacks_expected_from(int world_rank)
{
    for (enum piggyback_kind kind = 0; kind < PIGGYBACK_COUNT; kind++) {
        if (registrations[kind].is_job_wide)
            return true;
        BYTE_BUFFER_EACH(struct peer_group *, group, &registrations[kind].groups)
        if (peer_group_member(*group, world_rank) >= 0)
            return true;
    }
    return false;
}

static size_t entry_bytes(size_t size)
{
    return sizeof(struct entry) + ((size + 7) & ~(size_t)7);
}

static void append_entry(struct byte_buffer *into, enum piggyback_kind kind, bool is_spoilt,
                         const void *bytes, size_t size)
{
    struct entry *entry = byte_buffer_extend(into, entry_bytes(size));
    memset((char *)entry + entry_bytes(size) - 8, 0, 8);
    *entry = (struct entry){(uint16_t)kind, is_spoilt, (uint32_t)size};
    if (size)
        memcpy(entry->bytes, bytes, size);
}

static const struct entry *find_entry(const char *bytes, size_t size, enum piggyback_kind kind)
{
    for (size_t offset = 0; offset < size;) {
        const struct entry *entry = (const void *)(bytes + offset);
        if (entry->kind == kind)
            return entry;
        offset += entry_bytes(entry->size);
    }
    return NULL;
}

void piggybacks_load(struct call *call, struct byte_buffer *into)
{
    static struct byte_buffer piggyback_data;
    for (enum piggyback_kind kind = 0; kind < PIGGYBACK_COUNT; kind++) {
        if (!piggyback_is_enabled(kind))
            continue;
        piggyback_data.size = 0;
        registrations[kind].piggyback->load(call, &piggyback_data);
        if (piggyback_data.size)
            append_entry(into, kind, false, piggyback_data.bytes, piggyback_data.size);
    }
}

void piggybacks_expand(int sender, const void *bytes, size_t size, struct byte_buffer *into)
{
    static struct byte_buffer data;
    for (size_t offset = 0; offset < size;) {
        const struct entry *entry = (const void *)((const char *)bytes + offset);
        offset += entry_bytes(entry->size);
        const struct piggyback *piggyback = registrations[entry->kind].piggyback;
        if (!piggyback || !piggyback->expand) {
            byte_buffer_append(into, entry, entry_bytes(entry->size));
            continue;
        }
        data.size = 0;
        piggyback->expand(sender, entry->bytes, entry->size, &data);
        if (data.size)
            append_entry(into, entry->kind, false, data.bytes, data.size);
    }
}

static void append_merged(struct byte_buffer *into, const struct entry *first,
                          const struct entry *second)
{
    static struct byte_buffer piggyback_data;
    const struct piggyback *piggyback = registrations[first->kind].piggyback;
    bool is_spoilt = !piggyback || first->is_spoilt || second->is_spoilt;
    piggyback_data.size = 0;
    if (!is_spoilt) {
        byte_buffer_append(&piggyback_data, first->bytes, first->size);
        (piggyback->merge ? piggyback->merge : byte_buffer_append)(&piggyback_data, second->bytes,
                                                                   second->size);
    }
    append_entry(into, first->kind, is_spoilt, piggyback_data.bytes, piggyback_data.size);
}

void piggybacks_merge(struct byte_buffer *into, size_t offset, const void *bytes, size_t size)
{
    static struct byte_buffer merged;
    merged.size = 0;
    for (enum piggyback_kind kind = 0; kind < PIGGYBACK_COUNT; kind++) {
        const struct entry *first = find_entry(into->bytes + offset, into->size - offset, kind);
        const struct entry *second = find_entry(bytes, size, kind);
        const struct entry *only = first ? first : second;
        if (first && second)
            append_merged(&merged, first, second);
        else if (only)
            byte_buffer_append(&merged, only, entry_bytes(only->size));
    }
    into->size = offset;
    byte_buffer_append(into, merged.bytes, merged.size);
}

void piggybacks_preview(struct call *call, const void *bytes, size_t size)
{
    for (enum piggyback_kind kind = 0; kind < PIGGYBACK_COUNT; kind++) {
        const struct entry *entry = find_entry(bytes, size, kind);
        const struct piggyback *piggyback = registrations[kind].piggyback;
        if (entry && !entry->is_spoilt && piggyback && piggyback->preview)
            piggyback->preview(call, entry->bytes, entry->size);
    }
}

void piggybacks_unload(struct call *call, const MPI_Status *status,
                       const struct byte_buffer *piggyback_data, enum unloading which)
{
    for (enum piggyback_kind kind = 0; kind < PIGGYBACK_COUNT; kind++) {
        const struct piggyback *piggyback = registrations[kind].piggyback;
        const struct entry *entry =
            piggyback_data ? find_entry(piggyback_data->bytes, piggyback_data->size, kind) : NULL;
        if (!piggyback || (!entry && !piggyback_is_enabled(kind)) ||
            (which == UNLOAD_FOR_PROBE && !piggyback->goes_with_probes))
            continue;
        if (!piggyback_data || (entry && entry->is_spoilt))
            piggyback->unload(call, status, NULL, 0);
        else
            piggyback->unload(call, status, entry ? entry->bytes : "", entry ? entry->size : 0);
    }
}
