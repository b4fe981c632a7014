#include "interpose/messages/match.h"

#include "checks/collectives/comparison.h"
#include "checks/messages/messages.h"

static struct pool pool;

struct match *match_create(void)
{
    struct match *match = peers_take(&pool, sizeof *match);
    *match = (struct match){0};
    return match;
}

void match_reset(struct match *match)
{
    if (match->receive && UNLIKELY(match->receive->state == RECEIVE_PENDING))
        match_resolve(match, NULL, MPI_SUCCESS);
    if (match->receive)
        pairing_release_receive(match->receive);
    if (match->comparison)
        comparison_disown(match->comparison);
    *match = (struct match){.key = match->key};
}

void match_destroy(struct match **slot)
{
    if (!*slot)
        return;
    peers_lock();
    match_reset(*slot);
    pool_give(&pool, *slot);
    peers_unlock();
    *slot = NULL;
}

void match_resolve(struct match *match, const MPI_Status *status, int error)
{
    if (!match->receive)
        return;
    if (status)
        posted_resolve(match->receive, status, error);
    else
        posted_assume(match->receive);
    messages_check_paired();
}

bool match_peek(struct match *match, MPI_Request handle, MPI_Status *status)
{
    if (!match->is_complete && (match->is_complete = peers_peek(handle, status)))
        match_resolve(match, status, status->MPI_ERROR);
    return match->is_complete;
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
        wait_edges_add(edges, WAIT_FOR_RECEIVE, peer_group_target(group, transfer->destination),
                       match->send_number,
                       messages_envelope(group, "to receive its message", transfer->send_tag).text);
}

static void add_send_step(const struct match *match, struct transfer *transfer,
                          bool depends_on_timing)
{
    bool is_synchronous = transfer->send_mode == SEND_SYNCHRONOUS;
    if (!is_synchronous && (transfer->send_mode != SEND_STANDARD || depends_on_timing))
        return;
    int receiver = peer_group_target(call_peers(&transfer->call), transfer->destination);
    struct step *step =
        history_add(&transfer->call, is_synchronous ? STEP_SYNCHRONOUS_SEND : STEP_SEND, receiver);
    step->message = match->send_number;
    step->tag = transfer->send_tag;
    step->depends_on_timing = depends_on_timing;
}

static void add_receive_step(struct posted_receive *receive, struct call *origin,
                             bool depends_on_timing)
{
    enum step_kind kind = receive->arrival                    ? STEP_RECEIVE
                          : receive->state == RECEIVE_DROPPED ? STEP_NOTHING
                                                              : STEP_UNPAIRED_RECEIVE;
    struct step *step = history_add(origin, kind, receive->source);
    step->tag = receive->tag;
    step->posted_at = receive->posted_at;
    step->is_wildcard = receive->is_wildcard || receive->may_be_cancelled;
    step->depends_on_timing = depends_on_timing || step->is_wildcard;
    receive->has_step = true;
    receive->step_position = history.recorded - 1;
    if (receive->arrival) {
        step->message = receive->arrival->number;
        step->peer_position = receive->arrival->record.mark.position;
    } else if (UNLIKELY(step->is_new_site)) {
        channel_poll(); /* so that it is judged before the program uses the data */
    }
}

void match_add_steps(struct match *match, struct call *origin, bool depends_on_timing)
{
    if (match->has_steps)
        return;
    match->has_steps = true;
    if (match->send_number && !match->may_be_cancelled)
        add_send_step(match, (struct transfer *)origin, depends_on_timing);
    if (match->receive && !match->receive->has_step)
        add_receive_step(match->receive, origin, depends_on_timing);
}
