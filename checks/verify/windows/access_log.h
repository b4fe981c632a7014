/* An origin's log of its accesses during one active-target epoch. Needs peers_lock. */
#pragma once

#include "checks/verify/library_fault.h"
#include "state/descriptors.h"
#include "state/transport/byte_buffer.h"
#include "symbols/stack_transport.h"

enum effect {
    EFFECT_PUT,        /* the target should hold data with this checksum */
    EFFECT_GET,        /* the origin received data with this checksum */
    EFFECT_ACCUMULATE, /* the operands follow */
    EFFECT_UNKNOWN,    /* it may have written anything */
};

/* Followed by the origin's stack, the target datatype and the operands, and padded to 8. */
struct log_entry {
    int64_t displacement, count;
    int64_t bytes; /* that were transferred */
    uint64_t checksum;
    int32_t origin; /* a world rank */
    uint32_t type_size;
    uint16_t stack_size, function; /* an index in `functions` */
    uint8_t effect, operation, traits;
};

static inline const char *entry_stack(const struct log_entry *entry)
{
    return (const char *)(entry + 1);
}

static inline const char *entry_type(const struct log_entry *entry)
{
    return entry_stack(entry) + entry->stack_size;
}

static inline const char *entry_operands(const struct log_entry *entry)
{
    return entry_type(entry) + entry->type_size;
}

struct access_log {
    struct byte_buffer bundles;       /* each holds one entry, and is addressed to its target */
    struct byte_buffer fetches;       /* the buffers whose checksums are known only at the end */
    struct precondition precondition; /* also broken if an access is missing */

    const struct stack *last_stack;
    size_t last_stack_size;
    char last_stack_bytes[STACK_EXPORT_MAX_BYTES];
};

/* Empties it. */
void access_log_begin(struct access_log *log, const struct call *call);
/* After the real call. */
void access_log_add(struct access_log *log, struct rma_access *access);
/* Once the accesses are complete here. False if the entries cannot be relied on. */
bool access_log_finish(struct access_log *log);
void access_log_clear(struct access_log *log);
