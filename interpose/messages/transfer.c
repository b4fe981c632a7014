#include "checks/deadlock/buffered.h"
#include "interpose/messages/match.h"
#include "state/messages/seen_set.h"
#include "state/races/receive_site.h"

static bool is_rank(const struct peer_group *group, int rank)
{
    return rank >= 0 && rank < group->remote_size;
}

bool transfer_names_a_source(const struct peer_group *group, const struct transfer *transfer)
{
    return (is_rank(group, transfer->source) || transfer->source == MPI_ANY_SOURCE) &&
           (transfer->receive_tag >= 0 || transfer->receive_tag == MPI_ANY_TAG);
}

/* A ready send is known to be early if its record is here before the receive is posted. */
static ALWAYS_INLINE bool should_poll_before_posting(const struct peer_group *group,
                                                     struct transfer *transfer)
{
    static struct seen_set stacks;
    return seen_set_add(&stacks, call_stack(&transfer->call)->hash) ||
           (UNLIKELY(pairing_has_seen_ready_send) && transfer->source != MPI_ANY_SOURCE &&
            peer_of(peer_group_target(group, transfer->source))->messages.sends_ready);
}

/* MPICH does not fill in the status of MPI_Isendrecv. */
static bool has_no_status(const struct transfer *transfer)
{
    return transfer->send_mode != SEND_NONE && !call_is_blocking(&transfer->call);
}

ALWAYS_INLINE void transfer_post_receive(struct match *match, struct transfer *transfer)
{
    struct peer_group *group = transfer->call.communicator->peers;
    if (UNLIKELY(!transfer_names_a_source(group, transfer)))
        return;
    wait_serve_in_passing(should_poll_before_posting(group, transfer));
    struct posted_receive *receive = match->receive = posted_add(group, transfer);
    if (UNLIKELY(has_no_status(transfer)))
        receive->has_no_status = true;
}

ALWAYS_INLINE void transfer_post_send(struct match *match, struct transfer *transfer)
{
    struct peer_group *group = transfer->call.communicator->peers;
    if (UNLIKELY(!is_rank(group, transfer->destination) || transfer->send_tag < 0))
        return;
    match->receiver = peer_group_target(group, transfer->destination);
    match->send_number = pairing_record_send(group, peer_of(match->receiver), transfer);
    if (UNLIKELY(transfer->send_mode == SEND_BUFFERED))
        buffered_note_send(transfer, match->receiver, match->send_number);
    wait_serve_in_passing(false);
}

NOINLINE void transfer_post(struct match *match, struct transfer *transfer)
{
    if (transfer->receive_mode == RECEIVE_POSTED)
        transfer_post_receive(match, transfer);
    if (transfer->send_mode != SEND_NONE)
        transfer_post_send(match, transfer);
}

static void withdraw_send(struct match *match)
{
    if (match->send_number)
        pairing_withdraw_send(match->receiver, match->send_number);
    match->send_number = 0;
}

void transfer_undo(struct match *match, const struct transfer *transfer)
{
    withdraw_send(match);
    if (match->receive)
        posted_drop(match->receive);
    if (transfer->receive_mode == RECEIVE_POSTED)
        call_peers(&transfer->call)->has_refused_receive = true;
}

/* A status's flag for this is sure to be set only after MPI_Cancel. */
static bool was_cancelled(const struct match *match, const MPI_Status *status)
{
    int is_cancelled = 0;
    if (status && match && UNLIKELY(match->may_be_cancelled))
        PMPI_Test_cancelled(status, &is_cancelled);
    return is_cancelled;
}

NOINLINE void transfer_finish(struct call *call, struct match *match, struct transfer *transfer,
                              const MPI_Status *status, int error, bool depends_on_timing)
{
    struct posted_receive *receive = match ? match->receive : NULL;
    if (match) {
        peers_lock();
        match_resolve(match, status, error);
        bool has_failed = error != MPI_SUCCESS && !(receive && receive->is_truncated);
        if (UNLIKELY(has_failed || was_cancelled(match, status)))
            withdraw_send(match);
        match_add_steps(match, &transfer->call, depends_on_timing);
        if (depends_on_timing && receive && UNLIKELY(receive->is_watched))
            receive_site_note_test(receive->site, call);
        peers_unlock();
    }
    if (receive)
        late_records_check_truncation(call, receive);
    peers_lock(); /* another thread may be pairing the receive */
    bool has_piggyback = receive && receive->arrival && receive->arrival->piggyback_data.size;
    peers_unlock();
    if (LIKELY(!piggybacks_enabled && !has_piggyback))
        return;
    MPI_Status as_posted = {.MPI_SOURCE = transfer->source, .MPI_TAG = transfer->receive_tag};
    if (has_no_status(transfer))
        status = &as_posted;
    bool has_received = transfer->receive_mode != RECEIVE_NONE && !transfer->is_partitioned &&
                        transfer->source != MPI_PROC_NULL && error == MPI_SUCCESS && status &&
                        !was_cancelled(match, status);
    if (has_received)
        late_records_unload(call, &transfer->call, receive, status, false);
}
