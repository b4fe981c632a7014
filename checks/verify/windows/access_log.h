/* An origin's log of its accesses during one active-target epoch. Needs peers_lock. */
#pragma once

#include "base/vector.h"
#include "checks/verify/library_fault.h"
#include "state/descriptors.h"
#include "state/transport/framing.h"

enum effect {
    EFFECT_PUT,        /* the target should hold data with this checksum */
    EFFECT_GET,        /* the origin received data with this checksum */
    EFFECT_ACCUMULATE, /* the operands follow */
    EFFECT_UNKNOWN,    /* it may have written anything */
};

/* The contents of a chunk whose tag is the target. A chunk for each part follows. */
struct log_entry {
    int64_t displacement, count;
    int64_t bytes; /* that were transferred */
    uint64_t checksum;
    int32_t origin;    /* a world rank */
    uint16_t function; /* an index in `functions` */
    uint8_t effect, operation, traits;
};

enum entry_part { PART_STACK, PART_TYPE, PART_OPERANDS };

static inline const struct chunk *entry_part(const struct chunk *entry, enum entry_part part)
{
    return chunk_find(entry->bytes + sizeof(struct log_entry),
                      entry->size - sizeof(struct log_entry), part);
}

/* A buffer whose checksum is known only when the epoch ends. */
struct fetch {
    size_t entry_offset;
    struct region region; /* its type is retained */
};

struct access_log {
    struct byte_buffer entries;
    VECTOR(struct fetch) fetches;
    struct precondition precondition; /* also broken if an access is missing */
};

/* Empties it. */
void access_log_begin(struct access_log *log, const struct call *call);
/* After the real call. */
void access_log_add(struct access_log *log, struct rma_access *access);
/* Once the accesses are complete here. False if the entries cannot be relied on. */
bool access_log_finish(struct access_log *log);
void access_log_clear(struct access_log *log);
