/* A buffer argument, in every shape that MPI has: one block or one for each peer. */
#pragma once

#include "base/macros.h"
#include "state/datatype/datatype.h"

/* An array of int, MPI_Aint or MPI_Count. */
struct integers {
    const void *values;
    unsigned width; /* 0 if the function has no such parameter */
};

static inline int64_t integers_at(struct integers array, int64_t index)
{
    return array.width == sizeof(int) ? ((const int *)array.values)[index]
                                      : ((const int64_t *)array.values)[index];
}

enum access { ACCESS_NONE = 0, ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_READ_WRITE = 3 };

struct buffer {
    /* As the program passed them. */
    char *address;
    int64_t count;
    MPI_Datatype type_handle;

    /* What they mean in this call, on this rank. */
    const struct datatype *type;
    uint8_t access;    /* enum access; ACCESS_NONE if the call ignores these arguments here */
    bool is_reduced;   /* its values are operands, and not only moved */
    bool is_in_place;  /* a view of the part of the receive buffer that MPI_IN_PLACE sends */
    bool is_discarded; /* its values reach no result, as on the last rank of MPI_Exscan */
    bool has_unused_blocks;
    bool is_plain;    /* known to be just `count` items at `address`; set when it is listed */
    int block_count;  /* 1, or one for each peer */
    int own_block;    /* with has_unused_blocks: the block that stays in place, or -1 */
    const int *peers; /* with has_unused_blocks: MPI_PROC_NULL marks a block as unused; or NULL */

    /* The arrays of a call that has a count for each peer. */
    struct integers counts, displacements;
    const MPI_Datatype *type_handles;
    const struct datatype **types; /* with type_handles; NULL where the count is 0 */
};

/* Whether its arrays of counts and displacements are there, with no negative count. */
bool buffer_has_sound_arrays(const struct buffer *buffer);

/* The block for one peer, as its count and type say, even if it is unused. */
struct region buffer_block(const struct buffer *buffer, int index);

int buffer_region_count_among_blocks(const struct buffer *buffer);
struct region buffer_region_among_blocks(const struct buffer *buffer, int index);

/* The memory that the call touches, in as few regions as is cheap. A region may have count 0. */
static inline int buffer_region_count(const struct buffer *buffer)
{
    return LIKELY(buffer->is_plain) ? 1 : buffer_region_count_among_blocks(buffer);
}

static inline struct region buffer_region(const struct buffer *buffer, int index)
{
    return LIKELY(buffer->is_plain) ? (struct region){buffer->address, buffer->count, buffer->type}
                                    : buffer_region_among_blocks(buffer, index);
}
