/* The blocks of data that one rank sends to and expects from the other members of a collective.
 *
 * A block from member i to member j gets the number weight(i) * weight'(j) * hash(signature). The
 * sender adds it to its balance and the receiver subtracts it, so the balances of all members add
 * up to 0 if every pair agrees. That checks the v and w forms pairwise in one small all-reduce. */
#pragma once

#include "checks/collectives/text.h"
#include "state/descriptors.h"
#include "state/transport/byte_buffer.h"
#include "state/transport/group.h"

struct member_range {
    int first, count;
};

/* The same data to, or from, each member of a range. */
struct block {
    struct member_range members;
    bool is_outgoing;
    int64_t count;
    const struct datatype *type;
};

struct blocks {
    VECTOR(struct block) list; /* empty ones are left out */
    bool skips_self;
    bool has_untyped; /* so only the amounts can be compared */
    bool is_unknown;  /* a datatype could not be read */
    bool is_varying;  /* a v or w form */
};

struct balance {
    uint64_t of_bytes, of_types;
};

/* `blocks` must be clear. It retains the types. */
void blocks_read(struct blocks *blocks, const struct collective *collective,
                 const struct peer_group *group);
void blocks_clear(struct blocks *blocks);

/* This rank's share, counting only the blocks that go from `senders` to `receivers`. */
struct balance blocks_balance(const struct blocks *blocks, struct peer_group *group,
                              struct member_range senders, struct member_range receivers);

enum { EVERY_MEMBER = -1 };

/* "4 x MPI_INT", or "nothing". */
struct phrase blocks_describe(const struct blocks *blocks, bool is_outgoing, int member);
