/* The notes that an origin writes during one active-target access epoch. Needs peers_lock. */
#pragma once

#include "checks/verify/blame.h"
#include "state/descriptors.h"
#include "state/transport/byte_buffer.h"
#include "symbols/stack_transport.h"

struct journal {
    struct byte_buffer bundles; /* each holds one note, and is addressed to its target */
    struct byte_buffer fetches; /* the buffers whose checksums are known only at the end */
    struct alibi alibi;         /* also broken if an access is missing */

    const struct stack *last_stack;
    size_t last_stack_size;
    char last_stack_bytes[STACK_EXPORT_MAX_BYTES];
};

/* Empties it. */
void journal_begin(struct journal *journal, const struct call *call);
/* After the real call. */
void journal_add(struct journal *journal, struct rma_access *access);
/* Once the accesses are complete here. False if the notes cannot be relied on. */
bool journal_seal(struct journal *journal);
void journal_clear(struct journal *journal);
