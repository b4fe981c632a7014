/* crossed-calls. Each rank keeps its latest collective calls that other members made from another
 * site. When those form a new pattern, one of the two ranks that the digest names sends its list to
 * the other, which looks for the same calls in another order. Nobody waits for any of this. Hold
 * peers_lock. */
#pragma once

#include "checks/collectives/sites.h"
#include "state/descriptors.h"
#include "state/transport/channel.h"
#include "state/transport/group.h"

enum { CROSSED_MAX_CALLS = 8 };

/* What a call does with its data. Only `result` is ever compared between ranks. */
struct data_use {
    uint64_t shape;    /* a hash of all arguments but the addresses; 0 if no data moves */
    uintptr_t result;  /* the receive buffer, or else the send buffer */
    uintptr_t source;  /* a separate send buffer, or 0 */
    uint64_t variable; /* tells apart locals that have the address `result` one after the other */
    bool has_varying_callers; /* the outer frames depend on which thread picked the work up */
};

/* A call that not all members made from one site. */
struct split_call {
    uint64_t group, number;
    struct data_use data;
    unsigned ranks_at_site; /* see sites_count_at */
    const struct function *function;
    const struct stack *stack;
};

struct data_use crossed_read_data(struct call *call);
/* After the members have found no mismatch in it. */
void crossed_note(const struct peer_group *group, struct split_call call, struct sites sites);
channel_handler crossed_on_calls;

/* For crossed.c. Two ranks' sides of the same calls, newest first. */
struct crossed_side {
    int rank;
    struct split_call calls[CROSSED_MAX_CALLS];
};

void crossed_judge(const struct crossed_side sides[2], unsigned count, const char *group_name);
