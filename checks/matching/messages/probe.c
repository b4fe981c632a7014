#include "checks/matching/messages/probe.h"

#include "checks/matching/messages/piggyback_data.h"
#include "checks/matching/messages/transfer.h"
#include "state/rma/order/unseen.h"

struct probe_wait {
    struct wait wait;
    struct transfer *transfer;
    MPI_Message *message;
    MPI_Status *status;
    int result, is_found;
};

static bool probe_is_over(struct wait *base)
{
    struct probe_wait *wait = (struct probe_wait *)base;
    const struct transfer *transfer = wait->transfer;
    if (wait->message)
        wait->result = PMPI_Improbe(transfer->source, transfer->receive_tag, transfer->comm,
                                    &wait->is_found, wait->message, wait->status);
    else
        wait->result = PMPI_Iprobe(transfer->source, transfer->receive_tag, transfer->comm,
                                   &wait->is_found, wait->status);
    if (!wait->is_found && wait->result == MPI_SUCCESS)
        return false;
    peers_lock(); /* so that no other thread posts a receive before the caller has */
    return true;
}

static void probe_list_wait_edges(struct wait *base, struct wait_edges *wait_edges)
{
    const struct transfer *transfer = ((struct probe_wait *)base)->transfer;
    const struct peer_group *group = call_peers(&transfer->call);
    int source = transfer->source;
    match_wait_for_message(wait_edges, group,
                           source == MPI_ANY_SOURCE ? source : peer_group_target(group, source),
                           transfer->receive_tag);
}

int probe_await(struct transfer *transfer, MPI_Message *message, MPI_Status *status)
{
    struct probe_wait wait = {.wait = {.call = &transfer->call,
                                       .is_over = probe_is_over,
                                       .list_wait_edges = probe_list_wait_edges},
                              .transfer = transfer,
                              .message = message,
                              .status = status};
    wait_run(&wait.wait);
    return wait.result;
}

void probe_before(struct transfer *probe)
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
    bool is_answered = transfer_may_be_concurrent();
    peers_unlock();
    MPI_Status status;
    bool takes = is_answered && probe->receive_mode == PROBE_MATCHING;
    int result = probe_await(probe, takes ? probe->message_handle : NULL,
                             is_answered ? probe->status : &status);
    if (is_answered || result != MPI_SUCCESS) {
        call->is_answered = true;
        call->result = result;
    }
}

static void take_message(struct transfer *probe, struct peer_group *group)
{
    struct match *match = probe->call.match;
    match->receive = posted_add(group, probe);
    posted_resolve(match->receive, probe->status, MPI_SUCCESS);
    match_add_steps(match, &probe->call, probe->flag != NULL);
}

void probe_after(struct transfer *probe)
{
    struct call *call = &probe->call;
    struct match *match = call->match;
    struct peer_group *group = match ? call_peers(call) : NULL;
    bool is_found = call->result == MPI_SUCCESS && (!probe->flag || *probe->flag) &&
                    probe->status && probe->status->MPI_SOURCE != MPI_PROC_NULL;
    bool is_by_chance =
        probe->flag || probe->source == MPI_ANY_SOURCE || probe->receive_tag == MPI_ANY_TAG;
    if (is_found && group && probe->receive_mode == PROBE_MATCHING)
        take_message(probe, group);
    else if (is_found && group && is_by_chance)
        peer_of(peer_group_target(group, probe->status->MPI_SOURCE))->ledger.was_probed = true;
    transfer_return_lock(match);
    if (UNLIKELY(piggybacks_enabled) && probe->flag && !is_found)
        unseen_note_polling();

    bool has_taken = match && match->receive;
    if (is_found && piggybacks_enabled && has_taken)
        piggyback_data_unload(call, call, match->receive, probe->status, UNLOAD_FOR_PROBE);
    else if (is_found && piggybacks_enabled)
        piggyback_data_unload_probed(probe, group);
    if (has_taken && probe->message) {
        probe->message->match = match;
        call->match = NULL;
    }
}
