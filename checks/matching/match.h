/* What is known across ranks of one operation of the program's, from its start to its completion:
 * a send, a receive, both, or a collective. Hold peers_lock, except where a function may wait. */
#pragma once

#include "state/messages/posted.h"
#include "state/objects/request.h"
#include "state/transport/lock.h"
#include "state/transport/wait.h"

struct match {
    struct posted_receive *receive;
    struct agreement *agreement;
    uint64_t send_number; /* 0 if it sends nothing that we count */
    uint64_t key;         /* of a collective; for a persistent one, of its latest start */
    bool is_complete;     /* as the library has shown us */
    bool is_posted_late;  /* after the real call */
    bool is_starting, may_be_cancelled;
    bool has_steps;  /* in the history */
    bool holds_lock; /* across the real call */
    bool is_opaque;  /* its request makes progress only in the library's own wait or test */
};

struct match *match_create(void);
/* Ends the operation. A persistent request's match can then be used again. */
void match_reset(struct match *match);
/* Takes the lock itself. */
void match_free(struct match *match);

/* Empties the slot, which may be empty. */
static inline void match_destroy(struct match **slot)
{
    if (*slot)
        match_free(*slot);
    *slot = NULL;
}

/* The call that started the operation is `origin` in all of these. */

/* Whether the library has completed it. `handle` stays the program's to wait for. */
bool match_peek(struct match *match, MPI_Request handle, MPI_Status *status);
void match_list_wait_edges(const struct match *match, const struct call *origin,
                           struct wait_edges *wait_edges);
/* The program has waited for it, or found it complete by chance. */
void match_add_steps(struct match *match, struct call *origin, bool is_by_chance);

/* Words for a need: "with tag 3 on MPI_COMM_WORLD". */
void match_describe_envelope(char *text, size_t capacity, const char *prefix, int tag,
                             const struct peer_group *group);
void match_wait_for_message(struct wait_edges *wait_edges, const struct peer_group *group,
                            int source, int tag);

static inline struct peer_group *call_peers(const struct call *call)
{
    return call->communicator ? call->communicator->peers : NULL;
}
