/* The members of a collective call compare what they passed, in one small exchange. Only if they
 * disagree do they go on to find out who said what. Hold peers_lock, except to wait. */
#pragma once

#include "checks/matching/collectives/flows.h"
#include "checks/matching/collectives/terms.h"
#include "state/transport/exchange.h"

enum agreement_option {
    AGREEMENT_BLOCKS = 1 << 0,   /* the call waits for it */
    AGREEMENT_OPTIONAL = 1 << 1, /* the others may come to it much later, or never */
    AGREEMENT_HAS_PIGGYBACKS = 1 << 2,
    AGREEMENT_UNJUDGED = 1 << 3,   /* the arguments were compared when the request was made */
    AGREEMENT_UNATTENDED = 1 << 4, /* this member cannot wait, so none learns anything */
};

/* The terms come first, with their own numbers. */
enum dispute { DISPUTE_BYTES = TERM_COUNT, DISPUTE_TYPES, DISPUTE_NONE };

struct agreement {
    struct agreement *prev, *next; /* among those under way in the background */
    struct exchange exchange;
    unsigned options;
    bool is_owned, is_finished, has_all_piggyback_data;
    int dispute; /* enum term or enum dispute */
    struct byte_buffer piggyback_data;

    const struct function *function;
    const struct stack *stack;
    const struct call *unread_call; /* if the flows and terms have yet to be read from it */
    struct flows flows;
    struct member_range senders, receivers; /* that hold a pair which disagrees on the data */
    struct terms terms;
};

/* The caller owns the result until agreement_disown. */
struct agreement *agreement_start(struct call *call, struct peer_group *group, uint64_t key,
                                  unsigned options);
void agreement_disown(struct agreement *agreement);

/* `time_limit` is as in struct wait. */
void agreement_await(struct call *call, struct agreement *agreement, double time_limit);
/* For all in the background that are not optional. */
void agreement_await_all(struct call *call);
void agreement_list_wait_edges(const struct agreement *agreement, struct wait_edges *wait_edges);

/* For the stages of a dispute. */
void agreement_continue(struct agreement *agreement, exchange_merge *merge,
                        void (*on_done)(struct exchange *exchange));
void agreement_finish(struct agreement *agreement);
