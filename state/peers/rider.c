#include "state/peers/rider.h"

#include "report/rank.h"
#include "state/peers/channel.h"

/* The cargo of all riders is a run of these, in the order of their kinds. */
struct crate {
    uint16_t kind;
    uint16_t is_spoilt; /* a rank that had to merge it could not */
    uint32_t size;
    char bytes[]; /* padded to 8 */
};

struct registration {
    const struct rider *rider;
    bool is_job_wide;
    struct parcel groups; /* of struct peer_group * */
};

unsigned riders_enabled;
static struct registration registrations[RIDER_COUNT];

static void update_enabled(enum rider_kind kind)
{
    const struct registration *registration = &registrations[kind];
    riders_enabled &= ~(1U << kind);
    if (registration->is_job_wide || registration->groups.size)
        riders_enabled |= 1U << kind;
}

void rider_define(enum rider_kind kind, const struct rider *rider)
{
    registrations[kind].rider = rider;
}

void rider_enable(enum rider_kind kind, const struct rider *rider, struct peer_group *group)
{
    peers_lock();
    rider_define(kind, rider);
    if (group) {
        peer_group_retain(group);
        parcel_append(&registrations[kind].groups, &group, sizeof(void *));
        channel_flush_all(); /* from now on, members wait for word of each message */
    } else {
        registrations[kind].is_job_wide = true;
    }
    update_enabled(kind);
    peers_unlock();
}

void rider_disable(enum rider_kind kind, struct peer_group *group)
{
    peers_lock();
    struct parcel *groups = &registrations[kind].groups;
    registrations[kind].is_job_wide &= group != NULL;
    PARCEL_FOREACH (struct peer_group *, listed, groups) {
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

bool rider_is_enabled(enum rider_kind kind)
{
    return riders_enabled & (1U << kind);
}

void riders_agree(unsigned enabled_everywhere)
{
    static const char *const names[RIDER_COUNT] = {"ordering of one-sided calls",
                                                   "verification of moved data",
                                                   "definedness of received data"};
    static const enum rule rules[RIDER_COUNT] = {RULE_RMA_RACE, RULE_WRONG_RESULT, RULE_MEMCHECK};
    for (enum rider_kind kind = 0; kind < RIDER_COUNT; kind++) {
        if (registrations[kind].is_job_wide && !(enabled_everywhere & (1U << kind))) {
            rider_disable(kind, NULL);
            rank_note_unchecked(RULES(rules[kind]), names[kind], "not every rank has that option");
        }
    }
}

bool riders_expected_from(int world_rank)
{
    for (enum rider_kind kind = 0; kind < RIDER_COUNT; kind++) {
        if (registrations[kind].is_job_wide)
            return true;
        PARCEL_FOREACH (struct peer_group *, group, &registrations[kind].groups)
            if (peer_group_member(*group, world_rank) >= 0)
                return true;
    }
    return false;
}

static size_t crate_bytes(size_t size)
{
    return sizeof(struct crate) + ((size + 7) & ~(size_t)7);
}

static void append_crate(struct parcel *into, enum rider_kind kind, bool is_spoilt,
                         const void *bytes, size_t size)
{
    struct crate *crate = parcel_extend(into, crate_bytes(size));
    memset((char *)crate + crate_bytes(size) - 8, 0, 8);
    *crate = (struct crate){(uint16_t)kind, is_spoilt, (uint32_t)size};
    if (size)
        memcpy(crate->bytes, bytes, size);
}

static const struct crate *find_crate(const char *bytes, size_t size, enum rider_kind kind)
{
    for (size_t offset = 0; offset < size;) {
        const struct crate *crate = (const void *)(bytes + offset);
        if (crate->kind == kind)
            return crate;
        offset += crate_bytes(crate->size);
    }
    return NULL;
}

void riders_load(struct call *call, struct parcel *into)
{
    static struct parcel cargo;
    for (enum rider_kind kind = 0; kind < RIDER_COUNT; kind++) {
        if (!rider_is_enabled(kind))
            continue;
        cargo.size = 0;
        registrations[kind].rider->load(call, &cargo);
        if (cargo.size)
            append_crate(into, kind, false, cargo.bytes, cargo.size);
    }
}

static void append_merged(struct parcel *into, const struct crate *first,
                          const struct crate *second)
{
    static struct parcel cargo;
    const struct rider *rider = registrations[first->kind].rider;
    bool is_spoilt = !rider || first->is_spoilt || second->is_spoilt;
    cargo.size = 0;
    if (!is_spoilt) {
        parcel_append(&cargo, first->bytes, first->size);
        (rider->merge ? rider->merge : parcel_append)(&cargo, second->bytes, second->size);
    }
    append_crate(into, first->kind, is_spoilt, cargo.bytes, cargo.size);
}

void riders_merge(struct parcel *into, size_t offset, const void *bytes, size_t size)
{
    static struct parcel merged;
    merged.size = 0;
    for (enum rider_kind kind = 0; kind < RIDER_COUNT; kind++) {
        const struct crate *first = find_crate(into->bytes + offset, into->size - offset, kind);
        const struct crate *second = find_crate(bytes, size, kind);
        const struct crate *only = first ? first : second;
        if (first && second)
            append_merged(&merged, first, second);
        else if (only)
            parcel_append(&merged, only, crate_bytes(only->size));
    }
    into->size = offset;
    parcel_append(into, merged.bytes, merged.size);
}

void riders_preview(struct call *call, const void *bytes, size_t size)
{
    for (enum rider_kind kind = 0; kind < RIDER_COUNT; kind++) {
        const struct crate *crate = find_crate(bytes, size, kind);
        const struct rider *rider = registrations[kind].rider;
        if (crate && !crate->is_spoilt && rider && rider->preview)
            rider->preview(call, crate->bytes, crate->size);
    }
}

void riders_unload(struct call *call, const MPI_Status *status, const struct parcel *cargo,
                   enum unloading which)
{
    for (enum rider_kind kind = 0; kind < RIDER_COUNT; kind++) {
        const struct rider *rider = registrations[kind].rider;
        const struct crate *crate = cargo ? find_crate(cargo->bytes, cargo->size, kind) : NULL;
        if (!rider || (!crate && !rider_is_enabled(kind)) ||
            (which == UNLOAD_FOR_PROBE && !rider->rides_probes))
            continue;
        if (!cargo || (crate && crate->is_spoilt))
            rider->unload(call, status, NULL, 0);
        else
            rider->unload(call, status, crate ? crate->bytes : "", crate ? crate->size : 0);
    }
}
