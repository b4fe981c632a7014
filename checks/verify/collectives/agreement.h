/* What the members of a collective tell each other beforehand, so that all or none verify it. */
#pragma once

#include "state/descriptors.h"
#include "state/transport/byte_buffer.h"

struct agreement {
    uint64_t key;  /* names this one operation */
    uint64_t plan; /* a hash of what all must agree on; 0 from a member that takes no part */
    int64_t bytes; /* of a reduction: how much of the vector every member can show */
    int32_t element_size;
    int32_t member_count;
    uint32_t kind;
    uint32_t is_declined;
};

/* Before the real call, or MPI_Start. */
void collective_prepare(struct collective *collective);

/* These need peers_lock. */
void collective_load(struct collective *collective, struct byte_buffer *piggyback_data);
void collective_merge(struct byte_buffer *into, const void *bytes, size_t size);
void collective_unload(struct collective *collective, const void *bytes, size_t size);

/* `call` is the one that completed the collective; NULL if it was abandoned. */
void verified_collective_finish(struct call *call, struct collective *collective);
