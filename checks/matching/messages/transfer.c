#include "checks/matching/messages/transfer.h"

#include "checks/matching/matching.h"
#include "checks/matching/messages/blocking.h"
#include "checks/matching/messages/judge.h"
#include "checks/matching/messages/piggyback_data.h"
#include "checks/matching/messages/probe.h"
#include "state/messages/seen_set.h"
#include "state/transport/channel.h"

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

/* A ready send is shown to be early by its record being here before the receive is posted. */
static bool should_poll_before_posting(const struct peer_group *group, struct transfer *transfer)
{
    static struct seen_set stacks;
    return seen_set_add(&stacks, call_stack(&transfer->call)->hash) ||
           (transfer->source != MPI_ANY_SOURCE &&
            peer_of(peer_group_target(group, transfer->source))->ledger.sends_ready);
}

/* MPICH does not fill in that of MPI_Isendrecv. */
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
        match->send_number = ledger_record_send(group, transfer);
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
        ledger_withdraw_send(peer_group_target(call_peers(&transfer->call), transfer->destination),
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

/* Only after MPI_Cancel is that part of a status sure to be set. */
static bool was_cancelled(const struct match *match, const MPI_Status *status)
{
    int is_cancelled = 0;
    if (status && match && UNLIKELY(match->may_be_cancelled))
        PMPI_Test_cancelled(status, &is_cancelled);
    return is_cancelled;
}

void transfer_finish(struct call *call, struct match *match, struct transfer *transfer,
                     const MPI_Status *status, int error, bool is_by_chance)
{
    struct posted_receive *receive = match ? match->receive : NULL;
    if (match) {
        peers_lock();
        if (receive && status)
            posted_resolve(receive, status, error);
        else if (receive)
            posted_assume(receive);
        bool has_failed = error != MPI_SUCCESS && !(receive && receive->is_truncated);
        if (UNLIKELY(has_failed || was_cancelled(match, status)))
            withdraw_send(match, transfer);
        match_add_steps(match, &transfer->call, is_by_chance);
        peers_unlock();
    }
    if (receive)
        judge_truncation(call, receive);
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
        piggyback_data_unload(call, &transfer->call, receive, status, UNLOAD_ALL);
}

/* Partitioned operations are matched once, in the order in which they are set up. */
static void match_partitioned(struct match *match, struct transfer *transfer)
{
    transfer_post(match, transfer);
    match_reset(match);
    match->is_opaque = true;
}

/* The message was matched by the probe, so its length is known before the library sees it. */
static void begin_matched_receive(struct transfer *transfer)
{
    struct match *match = transfer->message ? transfer->message->match : NULL;
    if (!match)
        return;
    transfer->message->match = NULL;
    transfer->call.match = match;
    peers_lock();
    posted_describe(match->receive, transfer);
    peers_unlock();
    judge_truncation(&transfer->call, match->receive);
}

void matching_before_transfer(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    if (UNLIKELY(!channel_is_open()))
        return;
    if (transfer->receive_mode == RECEIVE_MATCHED) {
        begin_matched_receive(transfer);
        return;
    }
    if (UNLIKELY(!call_peers(call)))
        return;
    if (transfer->receive_mode >= PROBE_PLAIN) {
        probe_before(transfer);
        return;
    }
    peers_lock();
    struct match *match = call->match = match_create();
    if (call_is_blocking(call)) {
        blocking_run(transfer); /* unlocks */
        return;
    }
    match->holds_lock = true;
    if (call->function->flags & FUNCTION_NONBLOCKING)
        transfer_post(match, transfer);
}

static void after_request_made(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    struct match *match = call->match;
    peers_lock();
    if (UNLIKELY(call->result != MPI_SUCCESS)) {
        if (transfer->receive_mode != RECEIVE_MATCHED)
            transfer_undo(match, transfer);
    } else if (UNLIKELY(transfer->is_partitioned)) {
        match_partitioned(match, transfer);
    } else {
        transfer_set_handle(match, *call->request_handle);
    }
    peers_unlock();
    transfer_return_lock(match);
    if (call->result == MPI_SUCCESS && call->request) {
        call->request->match = match;
        call->match = NULL;
    }
}

void matching_after_transfer(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    if (UNLIKELY(!channel_is_open()))
        return;
    if (transfer->receive_mode >= PROBE_PLAIN) {
        probe_after(transfer);
    } else if (call_is_blocking(call)) {
        if (call->match && call->match->is_posted_late && call->result == MPI_SUCCESS)
            transfer_post(call->match, transfer);
        transfer_return_lock(call->match);
        if (UNLIKELY(call->result != MPI_SUCCESS) && call->is_unsound && call->match &&
            transfer->receive_mode == RECEIVE_POSTED) {
            peers_lock();
            transfer_undo(call->match, transfer);
            peers_unlock();
        }
        transfer_finish(call, call->match, transfer, transfer->status, call->result, false);
    } else if (call->match) {
        after_request_made(transfer);
    }
    match_destroy(&call->match);
}
