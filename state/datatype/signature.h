/* Type signatures: the sequence of basic types in a message. */
#pragma once

#include "state/datatype/region.h"

#include <stddef.h>

/* Two signatures are equal if both fields are. The hash is the same on every rank, and repeating a
 * sequence does not change it: any count of a type has the type's own signature_hash. */
struct signature {
    uint64_t hash;
    int64_t bytes;
};

enum {
    SIGNATURE_HASH_ANY = 0,   /* of empty or untyped (MPI_PACKED) data: it matches every hash */
    SIGNATURE_HASH_SPLIT = 1, /* of a prefix that ends inside a basic element */
};

static inline struct signature signature_of(const struct datatype *type, int64_t count)
{
    return (struct signature){type->signature_hash,
                              region_bytes((struct region){.count = count, .type = type})};
}

/* The hash of the first `bytes` of as many items of `type` as that takes. */
uint64_t signature_prefix_hash(const struct datatype *type, int64_t bytes);

/* Do the types of a message fit a receive of enough items of `type`? Lengths are not compared. */
static inline bool signature_fits(struct signature sent, const struct datatype *type)
{
    if (sent.bytes == 0 || sent.hash == SIGNATURE_HASH_ANY ||
        type->signature_hash == SIGNATURE_HASH_ANY)
        return true;
    if (sent.hash == type->signature_hash && (type->basic || sent.bytes % type->size == 0))
        return true;
    return sent.hash == signature_prefix_hash(type, sent.bytes);
}

struct signature_difference {
    int64_t index; /* of the basic element */
    int64_t packed_offset;
    const struct basic_type *a, *b;
};

/* The first element at which two signatures differ. False if one is a prefix of the other, or if
 * either is untyped. */
bool signature_first_difference(const struct datatype *a, int64_t a_count, const struct datatype *b,
                                int64_t b_count, struct signature_difference *difference);

/* A gapless type with the same signature, in which neighbours of one kind are one part. The caller
 * releases it. NULL if memory ran out. */
const struct datatype *datatype_sequence(const struct datatype *type);

enum { SIGNATURE_TEXT_SIZE = 160 };

/* "3 x MPI_INT, MPI_DOUBLE" or "5 x (MPI_INT, 2 x MPI_FLOAT)", cut with "..." if long. Returns
 * `text`. */
const char *signature_text(const struct datatype *type, int64_t count,
                           char text[static SIGNATURE_TEXT_SIZE]);
