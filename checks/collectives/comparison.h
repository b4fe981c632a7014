/* collective-mismatch. The members of a collective call compare a digest of what they passed, in
 * one small exchange. Only if they disagree do they go on to find out who passed what. Hold
 * peers_lock, except to wait. */
#pragma once

#include "checks/collectives/blocks.h"
#include "checks/collectives/crossed.h"
#include "checks/collectives/shared_arguments.h"
#include "state/transport/exchange.h"
#include "state/transport/wait_edges.h"

enum comparison_option {
    COMPARISON_BLOCKS = 1 << 0,   /* the call waits for it */
    COMPARISON_OPTIONAL = 1 << 1, /* the others may come to it much later, or never */
    COMPARISON_HAS_PIGGYBACKS = 1 << 2,
    COMPARISON_UNJUDGED = 1 << 3,    /* the arguments were compared when the request was made */
    COMPARISON_CANNOT_WAIT = 1 << 4, /* so no member learns anything from it */
};

/* After a mismatch, all members go through the later stages together, an exchange at a time. */
enum comparison_stage {
    STAGE_DIGEST,
    STAGE_REREAD,   /* the digests again, if one left before its call had been checked */
    STAGE_BISECT,   /* for a pair that disagrees on the data; repeats */
    STAGE_DESCRIBE, /* sorts the members into classes; then one of them reports */
    STAGE_CLOSE,    /* the others wait until it has */
    STAGE_FINISHED,
};

struct comparison {
    struct comparison *prev, *next; /* among those under way in the background */
    struct exchange exchange;
    unsigned options;
    enum comparison_stage stage;
    enum mismatch mismatch;
    bool is_owned, has_all_piggyback_data;
    struct byte_buffer piggyback_data;

    const struct function *function;
    const struct stack *stack;
    uint64_t number;                /* among the group's collective calls */
    struct data_use data;           /* of a call that does not block, and so cannot be read later */
    const struct call *unread_call; /* if `blocks` and `shared` have yet to be read from it */
    struct blocks blocks;
    struct member_range senders, receivers; /* that hold a pair which disagrees on the data */
    struct shared_arguments shared;
};

/* The caller owns the result until comparison_disown. */
struct comparison *comparison_start(struct call *call, struct peer_group *group, uint64_t key,
                                    unsigned options);
/* For a blocking collective that is about to be compared under that key, and has one count for all
 * members. If its call site has had the same digest before, that leaves at once. Not if several
 * threads may be in MPI, or if a piggyback is enabled. */
void comparison_send_ahead(struct call *call, const struct peer_group *group, uint64_t key);
void comparison_disown(struct comparison *comparison);

/* NULL stands for all in the background that are not optional. See struct wait for the limit. */
void comparison_await(struct call *call, struct comparison *comparison, double time_limit);
void comparison_list_wait_edges(const struct comparison *comparison, struct wait_edges *edges);

/* For comparison.c. Takes the result of a stage, and sets up the exchange for the next; false if
 * there is none. Ends the job instead if the real call could only hang. */
bool mismatch_advance(struct comparison *comparison);
