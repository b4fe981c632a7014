/* What all members of a collective call must agree on, apart from the data. */
#pragma once

#include "state/descriptors.h"
#include "state/transport/group.h"

enum term { TERM_CALL, TERM_ROOT, TERM_OPERATION, TERM_ARGUMENTS, TERM_COUNT };

/* A term's value is a hash, or one of these. */
#define TERM_NO_OPINION ((uint64_t)0)
#define TERM_DISPUTED UINT64_MAX

enum { TERMS_TEXT_SIZE = 96 };

struct terms {
    uint64_t values[TERM_COUNT];
    uint64_t balance; /* for arguments that only some members share: all add up to 0 if they do */
    bool has_root, is_root;
    int root; /* as passed */
    const char *operation;
    int first_count_length;
    char arguments[TERMS_TEXT_SIZE]; /* "dims = 2, 3" */
    int64_t first_counts[9];         /* of MPI_Reduce_scatter, which is too hot for text */
};

void terms_read(struct terms *terms, const struct call *call, const struct peer_group *group);

/* " with root 3", and so on; empty if the call has no such term. */
void terms_describe(const struct terms *terms, enum term term, char *text, size_t capacity);

static inline uint64_t term_merge(uint64_t first, uint64_t second)
{
    if (first == TERM_NO_OPINION || second == TERM_NO_OPINION)
        return first | second;
    return first == second ? first : TERM_DISPUTED;
}
