#include "checks/matching/match.h"

#include "base/pool.h"
#include "checks/matching/collectives/agreement.h"
#include "state/transport/channel.h"

#include <stdio.h>

static struct pool pool;

struct match *match_create(void)
{
    struct match *match = peers_take(&pool, sizeof *match);
    *match = (struct match){0};
    return match;
}

static void let_go(struct match *match)
{
    if (match->receive)
        posted_disown(match->receive);
    if (match->agreement)
        agreement_disown(match->agreement);
}

void match_reset(struct match *match)
{
    let_go(match);
    *match = (struct match){.key = match->key};
}

void match_free(struct match *match)
{
    peers_lock();
    let_go(match);
    pool_give(&pool, match);
    peers_unlock();
}

bool match_peek(struct match *match, MPI_Request handle, MPI_Status *status)
{
    if (match->is_complete)
        return true;
    if (!peers_peek(handle, status))
        return false;
    if (match->receive)
        posted_resolve(match->receive, status, status->MPI_ERROR);
    return match->is_complete = true;
}

void match_describe_envelope(char *text, size_t capacity, const char *prefix, int tag,
                             const struct peer_group *group)
{
    const char *name = group ? group->name : "another communicator";
    if (tag == MPI_ANY_TAG)
        (void)snprintf(text, capacity, "%s with any tag on %s", prefix, name);
    else
        (void)snprintf(text, capacity, "%s with tag %d on %s", prefix, tag, name);
}

void match_wait_for_message(struct wait_edges *wait_edges, const struct peer_group *group,
                            int source, int tag)
{
    if (group->has_lost_count || peers_memory_is_short ||
        ledger_find_arrival(ledger_context(group, false), source, tag))
        return;
    char text[WAIT_EDGE_TEXT_SIZE];
    match_describe_envelope(text, sizeof text, "to send a message", tag, group);
    if (source == MPI_ANY_SOURCE)
        wait_edges_add_any_sender(wait_edges, group, text);
    else
        wait_edges_add_rank(wait_edges, source, text);
}

void match_list_wait_edges(const struct match *match, const struct call *origin,
                           struct wait_edges *wait_edges)
{
    const struct posted_receive *receive = match->receive;
    if (match->is_complete)
        return;
    if (receive && receive->state == RECEIVE_PENDING && !receive->may_be_cancelled)
        match_wait_for_message(wait_edges, receive->group, receive->source, receive->tag);
    if (match->agreement)
        agreement_list_wait_edges(match->agreement, wait_edges);
    if (!match->send_number)
        return;
    const struct transfer *transfer = (const struct transfer *)origin;
    const struct peer_group *group = call_peers(origin);
    char text[WAIT_EDGE_TEXT_SIZE];
    match_describe_envelope(text, sizeof text, "to receive its message", transfer->send_tag, group);
    if (transfer->send_mode != SEND_BUFFERED)
        wait_edges_add(wait_edges, WAIT_FOR_RECEIVE,
                       peer_group_target(group, transfer->destination), match->send_number, text);
}

static void add_send_step(const struct match *match, struct transfer *transfer, bool is_by_chance)
{
    bool is_synchronous = transfer->send_mode == SEND_SYNCHRONOUS;
    if (!is_synchronous && (transfer->send_mode != SEND_STANDARD || is_by_chance))
        return;
    int receiver = peer_group_target(call_peers(&transfer->call), transfer->destination);
    struct step *step =
        history_add(&transfer->call, is_synchronous ? STEP_SYNCHRONOUS_SEND : STEP_SEND, receiver);
    step->message = match->send_number;
    step->tag = transfer->send_tag;
    step->is_by_chance = is_by_chance;
}

static void add_receive_step(struct posted_receive *receive, struct call *origin, bool is_by_chance)
{
    enum step_kind kind = receive->arrival                    ? STEP_RECEIVE
                          : receive->state == RECEIVE_DROPPED ? STEP_NOTHING
                                                              : STEP_UNPAIRED_RECEIVE;
    struct step *step = history_add(origin, kind, receive->source);
    step->tag = receive->tag;
    step->posted_at = receive->posted_at;
    step->is_wildcard = receive->is_wildcard || receive->may_be_cancelled;
    step->is_by_chance = is_by_chance || step->is_wildcard;
    receive->has_step = true;
    receive->step_position = history.recorded - 1;
    if (receive->arrival) {
        step->message = receive->arrival->number;
        step->peer_position = receive->arrival->record.mark.position;
    } else if (UNLIKELY(step->is_novel)) {
        channel_poll(); /* so that it is judged before the program uses the data */
    }
}

void match_add_steps(struct match *match, struct call *origin, bool is_by_chance)
{
    if (match->has_steps)
        return;
    match->has_steps = true;
    if (match->send_number && !match->may_be_cancelled)
        add_send_step(match, (struct transfer *)origin, is_by_chance);
    if (match->receive && !match->receive->has_step)
        add_receive_step(match->receive, origin, is_by_chance);
}
