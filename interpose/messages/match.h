/* What is known across ranks of one operation of the program's, from its start to its completion:
 * a send, a receive, both, or a collective. Also the steps that the files of this folder share.
 * `origin` is always the call that started the operation. Hold peers_lock, except where a function
 * may wait. */
#pragma once

#include "checks/wait.h"
#include "interpose/messages/matching.h"
#include "state/messages/posted.h"
#include "state/transport/channel.h"
#include "state/transport/piggyback.h"

struct match {
    struct posted_receive *receive;
    struct comparison *comparison;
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
/* Empties the slot, which may be empty. Takes the lock itself. */
void match_destroy(struct match **slot);

/* Its receive, if it has one, has completed with `error`. `status` may be NULL. */
void match_resolve(struct match *match, const MPI_Status *status, int error);
/* Whether the library has completed it. `handle` stays the program's to wait for. */
bool match_peek(struct match *match, MPI_Request handle, MPI_Status *status);
/* The program has waited for it, or has found it complete in a way that depends on timing. */
void match_add_steps(struct match *match, struct call *origin, bool depends_on_timing);
void match_list_wait_edges(const struct match *match, const struct call *origin,
                           struct wait_edges *edges);
/* `source` is a world rank or MPI_ANY_SOURCE. */
void match_add_message_edge(struct wait_edges *edges, const struct peer_group *group, int source,
                            int tag);

/* For an after step whose before step kept peers_lock. `match` may be NULL. */
static inline void match_return_lock(struct match *match)
{
    if (match && match->holds_lock) {
        match->holds_lock = false;
        peers_unlock();
    }
}

/* transfer.c has the steps of every point-to-point operation, however it is started and completed.
 * Post it just before the library starts it, and keep the lock until that has, or has refused. */
void transfer_post(struct match *match, struct transfer *transfer);
void transfer_set_handle(struct match *match, MPI_Request handle);
void transfer_undo(struct match *match, const struct transfer *transfer);
/* `call` tells the program that it has completed. `match` and `status` may be NULL. May wait. */
void transfer_finish(struct call *call, struct match *match, struct transfer *transfer,
                     const MPI_Status *status, int error, bool depends_on_timing);
/* Whether its source and tag are those of a message that could come. */
bool transfer_names_a_source(const struct peer_group *group, const struct transfer *transfer);

/* blocking.c. With a fresh call.match, either makes a blocking send or receive itself, or leaves it
 * to be forwarded. Releases the lock, unless it sets match->holds_lock. */
void blocking_run(struct transfer *transfer);
/* Waits until the transfer's source and tag find a message. With `message`, takes it too. Call it
 * without the lock; it returns the library's result with the lock held. */
int blocking_probe(struct transfer *transfer, MPI_Message *message, MPI_Status *status);

/* late_records.c; all three may wait. If the receive was truncated, the first makes sure that this
 * is reported before the library can end the job, and marks `call` as faulted. */
void late_records_check_truncation(struct call *call, struct posted_receive *receive);
/* Hands the piggybacks their data. `receive` and `group` are NULL if the message is not tracked. */
void late_records_unload(struct call *call, struct call *origin, struct posted_receive *receive,
                         const MPI_Status *status, bool is_probe);
void late_records_unload_probed(struct transfer *probe, struct peer_group *group);

/* shared_sends.c. For a call that waits for all its requests. */
void shared_sends_add_steps(const struct completion *completion);

/* collective.c. MPI_Start of a persistent collective; and each poll of a pending one in a wait. */
void collective_start(struct request *request);
void collective_still_pending(const struct match *match);
/* `call` tells the program that `origin` has completed. `match` may be NULL. May wait. */
void collective_finish(struct call *call, struct match *match, struct call *origin, int error);

/* Collective by the standard, but no library waits in them, and real programs count on that: a
 * garbage collector frees communicators in any order. */
static inline bool collective_is_local_in_practice(const struct call *call)
{
    return call_is(call, FN_Comm_free) || call_is(call, FN_Comm_set_info);
}

/* constructors.c. Makes the groups of MPI_COMM_WORLD and MPI_COMM_SELF, and returns the former. */
struct peer_group *constructors_add_predefined(void);

/* handshake.c. The second opens the channel if all ranks of the job check across ranks, and else
 * says why not. The third follows our last message, and waits until all ranks are past theirs. */
void handshake_before_init(void);
bool handshake_run(struct call *call);
void handshake_end(void);
