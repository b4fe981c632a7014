/* The steps of point_to_point.c for one send or one receive with sound arguments. Whatever can
 * wait is done after a blocking send's message has left, and not between a receive and the reply
 * to it: the rank is then idle anyway, and its peer is not. */
#include "interpose/messages/match.h"
#include "state/abi/abi.h"

static struct match *unfinished_receive;

static inline bool is_tracked(const struct call *call)
{
    return LIKELY(channel_is_open() && call->communicator->peers);
}

ALWAYS_INLINE void matching_before_plain(struct transfer *transfer, enum access access,
                                         bool is_blocking)
{
    bool sends = access == ACCESS_READ;
    if (!is_tracked(&transfer->call) || (sends && is_blocking && blocking_can_post_late(transfer)))
        return;
    peers_lock();
    struct match *match = transfer->call.match = match_create();
    if (is_blocking) {
        blocking_run(transfer); /* unlocks */
        return;
    }
    match->holds_lock = true;
    if (sends)
        transfer_post_send(match, transfer);
    else
        transfer_post_receive(match, transfer);
}

static inline void post_late(struct transfer *transfer)
{
    struct match match = {0};
    peers_lock();
    transfer_post_send(&match, transfer);
    match_add_send_step(&match, transfer, false);
    peers_unlock();
}

static void finish_receive(void)
{
    struct posted_receive *receive = unfinished_receive->receive;
    posted_assume(receive);
    pairing_add_step(receive, &(struct call){receive->function, .stack = receive->stack}, false);
    match_recycle(unfinished_receive);
    messages_check_paired();
}

/* For a receive that cannot be judged yet anyway, since the record of its send has not come. One
 * from a new call site would look for that. */
static inline bool put_off_receive(struct match *match, const struct transfer *transfer)
{
    struct posted_receive *receive = match->receive;
    int64_t bytes = abi_status_bytes(transfer->status);
    if (UNLIKELY(peers_allow_threads || peers_put_off || piggybacks_enabled ||
                 transfer->call.outer || receive->state != RECEIVE_PENDING ||
                 receive->is_wildcard || receive->envelope->arrivals || bytes > receive->capacity ||
                 history.recent_stacks[receive->stack->hash % HISTORY_RECENT_STACKS] !=
                     receive->stack))
        return false;
    receive->bytes = bytes;
    receive->has_handle = false;
    unfinished_receive = match;
    peers_put_off = finish_receive;
    return true;
}

/* False if transfer_finish has more to do. */
static NOINLINE bool finish_blocking(struct match *match, struct transfer *transfer)
{
    match_take_over_lock(match);
    match_resolve(match, transfer->status, MPI_SUCCESS);
    match_add_steps(match, &transfer->call, false);
    bool is_over = !match_needs_more(match);
    if (LIKELY(is_over))
        match_recycle(match);
    peers_unlock();
    return is_over;
}

static inline void pass_to_request(struct match *match, struct call *call, enum access access)
{
    if (access == ACCESS_WRITE)
        transfer_set_handle(match, *call->request_handle);
    call->request->match = match;
    match->holds_lock = false;
    peers_unlock();
}

ALWAYS_INLINE void matching_after_plain(struct transfer *transfer, enum access access,
                                        bool is_blocking)
{
    struct call *call = &transfer->call;
    struct match *match = call->match;
    bool sends = access == ACCESS_READ;
    if (!is_blocking && LIKELY(match && call->request))
        pass_to_request(match, call, access);
    else if (is_blocking && sends && !match && is_tracked(call))
        post_late(transfer);
    else if (!is_blocking || !match ||
             !((!sends && put_off_receive(match, transfer)) || finish_blocking(match, transfer)))
        matching_after_transfer(transfer);
    call->match = NULL;
}
