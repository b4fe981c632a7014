/* What is known across ranks of one operation of the program's, from its start to its completion:
 * a send, a receive, both, or a collective. Also the steps that the files of this folder share.
 * `origin` is always the call that started the operation. Hold peers_lock, except where a function
 * may wait. */
#pragma once

#include "checks/messages/messages.h"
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
    int receiver;         /* its world rank, with a send_number */
    bool is_complete;     /* as the library has shown us */
    bool is_starting, may_be_cancelled;
    bool has_steps;  /* in the history */
    bool holds_lock; /* across the real call */
    bool is_opaque;  /* its request makes progress only in the library's own wait or test */
};

extern struct pool match_pool;

static inline struct match *match_create(void)
{
    struct match *match = peers_take(&match_pool, sizeof *match);
    *match = (struct match){0};
    return match;
}

void match_end_slowly(struct match *match);

static ALWAYS_INLINE void match_end(struct match *match)
{
    struct posted_receive *receive = match->receive;
    if (match->comparison || (receive && UNLIKELY(receive->state == RECEIVE_PENDING)))
        match_end_slowly(match);
    if (receive)
        pairing_release_receive(receive);
}

/* Ends the operation. A persistent request's match can then be used again. */
static inline void match_reset(struct match *match)
{
    match_end(match);
    *match = (struct match){.key = match->key};
}

/* Ends it too, and frees it. */
static ALWAYS_INLINE void match_recycle(struct match *match)
{
    match_end(match);
    pool_give(&match_pool, match);
}

/* The same for a slot, which may be empty and is so afterwards. Takes the lock itself. */
static ALWAYS_INLINE void match_destroy(struct match **slot)
{
    struct match *match = *slot;
    if (!match)
        return;
    peers_lock();
    match_recycle(match);
    peers_unlock();
    *slot = NULL;
}

/* Its receive, if it has one, has completed with `error`. `status` may be NULL. */
static ALWAYS_INLINE void match_resolve(struct match *match, const MPI_Status *status, int error)
{
    if (!match->receive)
        return;
    bool is_news = match->receive->state == RECEIVE_PENDING;
    if (is_news && status)
        posted_resolve(match->receive, status, error);
    else if (is_news)
        posted_assume(match->receive);
    messages_check_paired();
}

/* Whether the library has completed it. `handle` stays the program's to wait for. */
static ALWAYS_INLINE bool match_peek(struct match *match, MPI_Request handle, MPI_Status *status)
{
    if (!match->is_complete && (match->is_complete = peers_peek(handle, status)))
        match_resolve(match, status, status->MPI_ERROR);
    return match->is_complete;
}

void match_add_send_step(const struct match *match, struct transfer *transfer,
                         bool depends_on_timing);

/* The program has waited for it, or has found it complete in a way that depends on timing. */
static ALWAYS_INLINE void match_add_steps(struct match *match, struct call *origin,
                                          bool depends_on_timing)
{
    struct posted_receive *receive = match->receive;
    if (match->has_steps)
        return;
    match->has_steps = true;
    if (match->send_number && !match->may_be_cancelled)
        match_add_send_step(match, (struct transfer *)origin, depends_on_timing);
    if (receive && !receive->has_step &&
        UNLIKELY(pairing_add_step(receive, origin, depends_on_timing)->is_new_site) &&
        !receive->arrival)
        channel_poll(); /* so that it is judged before the program uses the data */
}

/* Whether an operation that has succeeded needs more than its resolution and its steps. */
static ALWAYS_INLINE bool match_needs_more(const struct match *match)
{
    const struct posted_receive *receive = match->receive;
    return piggybacks_enabled || match->may_be_cancelled ||
           (receive && (receive->is_truncated || receive->is_reported ||
                        (receive->arrival && receive->arrival->piggyback_data.size)));
}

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

/* Gets the lock, whether or not the before step kept it. The caller releases it. */
static inline void match_take_over_lock(struct match *match)
{
    if (!match->holds_lock)
        peers_lock();
    match->holds_lock = false;
}

/* transfer.c has the steps of every point-to-point operation, however it is started and completed.
 * Post it just before the library starts it, and keep the lock until that has, or has refused. */
void transfer_post(struct match *match, struct transfer *transfer);
void transfer_post_receive(struct match *match, struct transfer *transfer);
void transfer_post_send(struct match *match, struct transfer *transfer);

static inline void transfer_set_handle(struct match *match, MPI_Request handle)
{
    if (match->receive) {
        match->receive->handle = handle;
        match->receive->has_handle = true;
    }
}

void transfer_undo(struct match *match, const struct transfer *transfer);
/* `call` tells the program that it has completed. `match` and `status` may be NULL. May wait. */
void transfer_finish(struct call *call, struct match *match, struct transfer *transfer,
                     const MPI_Status *status, int error, bool depends_on_timing);
/* Whether its source and tag are those of a message that could come. */
bool transfer_names_a_source(const struct peer_group *group, const struct transfer *transfer);

/* blocking.c. With a fresh call.match, either makes a blocking send or receive itself, or leaves it
 * to be forwarded. Releases the lock, unless it sets match->holds_lock. */
void blocking_run(struct transfer *transfer);
/* Whether a plain send is a small one that repeats an earlier one. It then gets its record only
 * after the real call, so that the message is not delayed. Needs no lock. */
bool blocking_can_post_late(const struct transfer *transfer);
/* Waits until the transfer's source and tag find a message. With `message`, takes it too. Call it
 * without the lock; it returns the library's result with the lock held. */
int blocking_probe(struct transfer *transfer, MPI_Message *message, MPI_Status *status);

/* late_records.c; these may wait. If the receive was truncated, the first makes sure that this
 * is reported before the library can end the job, and marks `call` as faulted. */
void late_records_report_truncation(struct call *call, struct posted_receive *receive);

static inline void late_records_check_truncation(struct call *call, struct posted_receive *receive)
{
    if (UNLIKELY(receive->is_truncated || receive->is_reported))
        late_records_report_truncation(call, receive);
}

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
