#include "interpose/messages/match.h"

#include "checks/collectives/comparison.h"

struct pool match_pool;

NOINLINE void match_end_slowly(struct match *match)
{
    if (match->receive && match->receive->state == RECEIVE_PENDING)
        match_resolve(match, NULL, MPI_SUCCESS);
    if (match->comparison)
        comparison_disown(match->comparison);
}

void match_add_message_edge(struct wait_edges *edges, const struct peer_group *group, int source,
                            int tag)
{
    if (group->has_lost_track || peers_memory_is_short ||
        pairing_find_arrival(pairing_context(group, false), source, tag))
        return;
    struct phrase envelope = messages_envelope(group, "to send a message", tag);
    if (source == MPI_ANY_SOURCE)
        wait_edges_add_any_sender(edges, group, envelope.text);
    else
        wait_edges_add_rank(edges, source, envelope.text);
}

void match_list_wait_edges(const struct match *match, const struct call *origin,
                           struct wait_edges *edges)
{
    const struct posted_receive *receive = match->receive;
    if (match->is_complete)
        return;
    if (receive && receive->state == RECEIVE_PENDING && !receive->may_be_cancelled)
        match_add_message_edge(edges, receive->group, receive->source, receive->tag);
    if (match->comparison)
        comparison_list_wait_edges(match->comparison, edges);
    const struct transfer *transfer = (const struct transfer *)origin;
    const struct peer_group *group = call_peers(origin);
    if (match->send_number && transfer->send_mode != SEND_BUFFERED)
        wait_edges_add(edges, WAIT_FOR_RECEIVE, match->receiver, match->send_number,
                       messages_envelope(group, "to receive its message", transfer->send_tag).text);
}

ALWAYS_INLINE void match_add_send_step(const struct match *match, struct transfer *transfer,
                                       bool depends_on_timing)
{
    bool is_synchronous = transfer->send_mode == SEND_SYNCHRONOUS;
    if (UNLIKELY(history.recorded < history.tested_until) &&
        transfer->call.function->flags & (FUNCTION_NONBLOCKING | FUNCTION_PERSISTENT))
        depends_on_timing = true;
    if (!is_synchronous && (transfer->send_mode != SEND_STANDARD || depends_on_timing))
        return;
    struct step *step = history_add(
        &transfer->call, is_synchronous ? STEP_SYNCHRONOUS_SEND : STEP_SEND, match->receiver);
    step->message = match->send_number;
    step->tag = transfer->send_tag;
    if (depends_on_timing)
        history_note_timing(step);
}
