/* The steps around the calls that send, receive or probe. */
#include "checks/messages/messages.h"
#include "interpose/messages/match.h"
#include "state/races/wildcards.h"
#include "state/rma/order/unseen.h"

/* MPI_Probe and MPI_Mprobe wait in our code. */
static NOINLINE void before_probe(struct transfer *probe)
{
    struct call *call = &probe->call;
    if (call->is_unsound || !probe->status || !transfer_names_a_source(call_peers(call), probe))
        return;
    peers_lock();
    wait_serve_in_passing(false);
    call->match = match_create();
    call->match->holds_lock = true;
    if (probe->flag)
        return;

    /* The program's own call follows, unless another thread could take the message first. */
    bool is_answered = peers_may_be_concurrent();
    peers_unlock();
    MPI_Status status;
    bool takes = is_answered && probe->receive_mode == PROBE_MATCHING;
    int result = blocking_probe(probe, takes ? probe->message_handle : NULL,
                                is_answered ? probe->status : &status);
    if (is_answered || result != MPI_SUCCESS) {
        call->is_answered = true;
        call->result = result;
    }
}

/* A matched probe takes its message as a receive does. */
static void take_message(struct transfer *probe, struct peer_group *group)
{
    struct match *match = probe->call.match;
    match->receive = posted_add(group, probe);
    match_resolve(match, probe->status, MPI_SUCCESS);
    match_add_steps(match, &probe->call, probe->flag != NULL);
}

static NOINLINE void after_probe(struct transfer *probe)
{
    struct call *call = &probe->call;
    struct match *match = call->match;
    struct peer_group *group = match ? call_peers(call) : NULL;
    bool is_found = call->result == MPI_SUCCESS && (!probe->flag || *probe->flag) &&
                    probe->status && probe->status->MPI_SOURCE != MPI_PROC_NULL;
    if (is_found && group && probe->receive_mode == PROBE_MATCHING)
        take_message(probe, group);
    else if (group && call->result == MPI_SUCCESS)
        wildcards_note_probe(probe, group, is_found ? probe->status : NULL, pairing_last_stamp);
    match_return_lock(match);
    if (UNLIKELY(piggybacks_enabled) && probe->flag && !is_found)
        unseen_note_polling();

    bool has_taken = match && match->receive;
    if (is_found && piggybacks_enabled && has_taken)
        late_records_unload(call, call, match->receive, probe->status, true);
    else if (is_found && piggybacks_enabled)
        late_records_unload_probed(probe, group);
    if (has_taken && probe->message) {
        probe->message->match = match;
        call->match = NULL;
    }
}

/* The message was matched by the probe, so its length is known before the library sees it. */
static NOINLINE void begin_matched_receive(struct transfer *transfer)
{
    struct match *match = transfer->message ? transfer->message->match : NULL;
    if (!match)
        return;
    transfer->message->match = NULL;
    transfer->call.match = match;
    peers_lock();
    posted_describe(match->receive, transfer);
    messages_check_paired();
    peers_unlock();
    late_records_check_truncation(&transfer->call, match->receive);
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
        before_probe(transfer);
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

/* For a call that failed, or is partitioned. */
static NOINLINE void after_unusual_request(struct transfer *transfer)
{
    struct match *match = transfer->call.match;
    if (transfer->call.result == MPI_SUCCESS) {
        /* These are matched once, in the order in which they are set up. */
        transfer_post(match, transfer);
        match_reset(match);
        match->is_opaque = true;
        history_note_always_unseen();
    } else if (transfer->receive_mode != RECEIVE_MATCHED) {
        transfer_undo(match, transfer);
    }
}

static void after_request_made(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    struct match *match = call->match;
    match_take_over_lock(match);
    if (UNLIKELY(call->result != MPI_SUCCESS || transfer->is_partitioned))
        after_unusual_request(transfer);
    else
        transfer_set_handle(match, *call->request_handle);
    peers_unlock();
    if (LIKELY(call->result == MPI_SUCCESS && call->request)) {
        call->request->match = match;
        call->match = NULL;
    }
}

static void after_blocking(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    struct match *match = call->match;
    match_return_lock(match);
    if (call->result != MPI_SUCCESS && call->is_unsound && match &&
        transfer->receive_mode == RECEIVE_POSTED) {
        peers_lock();
        transfer_undo(match, transfer);
        peers_unlock();
    }
    transfer_finish(call, match, transfer, transfer->status, call->result, false);
}

NOINLINE void matching_after_transfer(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    if (UNLIKELY(!channel_is_open()))
        return;
    if (UNLIKELY(transfer->receive_mode >= PROBE_PLAIN))
        after_probe(transfer);
    else if (call_is_blocking(call))
        after_blocking(transfer);
    else if (call->match)
        after_request_made(transfer);
    match_destroy(&call->match);
}
