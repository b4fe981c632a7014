#include "interpose/messages/match.h"
#include "state/messages/seen_set.h"

static bool is_rank(const struct peer_group *group, int rank)
{
    return rank >= 0 && rank < group->remote_size;
}

static bool has_message_to_send(const struct peer_group *group, const struct transfer *transfer)
{
    return transfer->send_mode != SEND_NONE && is_rank(group, transfer->destination) &&
           transfer->send_tag >= 0;
}

bool transfer_names_a_source(const struct peer_group *group, const struct transfer *transfer)
{
    return (is_rank(group, transfer->source) || transfer->source == MPI_ANY_SOURCE) &&
           (transfer->receive_tag >= 0 || transfer->receive_tag == MPI_ANY_TAG);
}

/* A ready send is known to be early if its record is here before the receive is posted. */
static bool should_poll_before_posting(const struct peer_group *group, struct transfer *transfer)
{
    static struct seen_set stacks;
    return seen_set_add(&stacks, call_stack(&transfer->call)->hash) ||
           (transfer->source != MPI_ANY_SOURCE &&
            peer_of(peer_group_target(group, transfer->source))->messages.sends_ready);
}

/* MPICH does not fill in the status of MPI_Isendrecv. */
static bool has_no_status(const struct transfer *transfer)
{
    return transfer->send_mode != SEND_NONE && !call_is_blocking(&transfer->call);
}

void transfer_post(struct match *match, struct transfer *transfer)
{
    struct peer_group *group = call_peers(&transfer->call);
    bool receives =
        transfer->receive_mode == RECEIVE_POSTED && transfer_names_a_source(group, transfer);
    if (receives) {
        wait_serve_in_passing(should_poll_before_posting(group, transfer));
        match->receive = posted_add(group, transfer);
        match->receive->has_no_status = has_no_status(transfer);
        posted_describe(match->receive, transfer);
    }
    if (has_message_to_send(group, transfer)) {
        match->send_number = pairing_record_send(group, transfer);
        wait_serve_in_passing(false);
    }
}

void transfer_set_handle(struct match *match, MPI_Request handle)
{
    if (match->receive) {
        match->receive->handle = handle;
        match->receive->has_handle = true;
    }
}

static void withdraw_send(struct match *match, const struct transfer *transfer)
{
    if (match->send_number)
        pairing_withdraw_send(peer_group_target(call_peers(&transfer->call), transfer->destination),
                              match->send_number);
    match->send_number = 0;
}

void transfer_undo(struct match *match, const struct transfer *transfer)
{
    withdraw_send(match, transfer);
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

void transfer_finish(struct call *call, struct match *match, struct transfer *transfer,
                     const MPI_Status *status, int error, bool depends_on_timing)
{
    struct posted_receive *receive = match ? match->receive : NULL;
    if (match) {
        peers_lock();
        match_resolve(match, status, error);
        bool has_failed = error != MPI_SUCCESS && !(receive && receive->is_truncated);
        if (UNLIKELY(has_failed || was_cancelled(match, status)))
            withdraw_send(match, transfer);
        match_add_steps(match, &transfer->call, depends_on_timing);
        peers_unlock();
    }
    if (receive)
        late_records_check_truncation(call, receive);
    if (LIKELY(!piggybacks_enabled &&
               !(receive && receive->arrival && receive->arrival->piggyback_data.size)))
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
