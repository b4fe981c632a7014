/* What the members of a collective tell each other beforehand, so that all or none verify it. */
#pragma once

#include "state/descriptors.h"
#include "state/transport/byte_buffer.h"

struct verify_plan {
    uint64_t key; /* names this one operation */
    /* Of what all must agree on; 0 from a member that takes no part. */
    uint64_t reduction_hash;
    int64_t bytes; /* of a reduction: how much of the vector every member can contribute */
    int32_t element_size;
    int32_t member_count;
    uint32_t kind;
    uint32_t is_declined;
};

/* Before the real call, or MPI_Start. */
void plan_prepare(struct collective *collective);

/* These need peers_lock. */
void plan_load(struct collective *collective, struct byte_buffer *piggyback_data);
void plan_merge(struct byte_buffer *into, const void *bytes, size_t size);
void plan_unload(struct collective *collective, const void *bytes, size_t size);

/* `call` is the one that completed the collective; NULL if it was abandoned. */
void plan_finish(struct call *call, struct collective *collective);
