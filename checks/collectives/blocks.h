/* The blocks of data that one rank sends to and expects from the other members of a collective.
 *
 * A block from member i to member j gets the number weight(i) * weight'(j) * hash(signature). The
 * sender adds it to its balance and the receiver subtracts it, so the balances of all members add
 * up to 0 if every pair agrees. That checks the v and w forms pairwise in one small all-reduce. */
#pragma once

#include "base/names.h"
#include "checks/report.h"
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
    const struct datatype *type; /* NULL for an edge of a graph; `count` is then its weight */
};

struct blocks {
    VECTOR(struct block) list; /* empty ones are left out, or are edges of weight 0 */
    bool skips_self;
    bool has_untyped; /* so only the amounts can be compared */
    bool is_unknown;  /* a datatype could not be read */
    bool are_edges;   /* of a new graph, and not data */
    bool is_on_graph; /* a neighbourhood collective on a graph */
    bool is_varying;  /* a v or w form */
};

struct balance {
    uint64_t of_bytes, of_types;
};

/* `blocks` must be clear. It retains the types. */
void blocks_read(struct blocks *blocks, const struct collective *collective,
                 const struct peer_group *group);
/* The same for the edges, if the call makes a graph. Their number counts as the amount of data, and
 * their weights as its type. */
void blocks_read_edges(struct blocks *blocks, const struct general *general,
                       const struct peer_group *group);
void blocks_clear(struct blocks *blocks);

/* This rank's share, counting only the blocks that go from `senders` to `receivers`. */
struct balance blocks_balance(const struct blocks *blocks, struct peer_group *group,
                              struct member_range senders, struct member_range receivers);

enum { EVERY_MEMBER = -1 };

/* "4 x MPI_INT", or "nothing". For edges, "2 edges of weight 1 and 3", or "no edge". */
struct phrase blocks_describe(const struct blocks *blocks, bool is_outgoing, int member);
