/* What all members of a collective call must agree on, apart from the data. */
#pragma once

#include "base/names.h"
#include "checks/report.h"
#include "state/descriptors.h"
#include "state/transport/group.h"

/* What members can disagree on, in the order of precedence. The first few are compared by hash. */
enum mismatch {
    MISMATCH_CALL,
    MISMATCH_ROOT,
    MISMATCH_OPERATION,
    MISMATCH_ARGUMENTS,
    HASHED_KINDS,
    MISMATCH_BYTES = HASHED_KINDS,
    MISMATCH_TYPES,
    MISMATCH_NONE,
};

/* In place of a hash: the member has no such argument, and the members' hashes differ. */
#define NO_HASH 0U
#define DIFFERING_HASHES UINT32_MAX

struct shared_arguments {
    uint32_t hashes[HASHED_KINDS]; /* that of the call fits in 15 bits */
    uint64_t balance; /* for arguments that only some members share: all add up to 0 if they do */
    bool has_root, is_root;
    int root; /* as passed */
    const char *operation;
    int first_count_length;
    char others[96];         /* "dims = 2, 3" */
    int64_t first_counts[9]; /* of MPI_Reduce_scatter, which is called too often to make text */
};

void shared_arguments_read(struct shared_arguments *shared, const struct call *call,
                           const struct peer_group *group);

/* " with root 3", and so on; empty if the call has no such argument. */
struct phrase shared_arguments_describe(const struct shared_arguments *shared,
                                        enum mismatch mismatch);
