#include "checks/deadlock/proof.h"

#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/transport/peer.h"
#include "state/transport/ranks.h"

#include <sys/param.h>

/* In seconds. Later attempts come at growing intervals: the last rank to block starts afresh. */
static const double FIRST_ATTEMPT = 0.6, SHORTEST_INTERVAL = 0.3, INTERVAL_GROWTH = 0.4;
static const double ANSWER_TIME = 0.25, FINAL_ANSWER_TIME = 1.5;
/* Between the two rounds of questions: time for messages from calls that we do not see. */
static const double PAUSE = 0.5;

enum phase { PHASE_IDLE, PHASE_EXPLORING, PHASE_PAUSED, PHASE_CONFIRMING };

/* The ranks that a wildcard names. One running rank among them is enough, so only a few are asked
 * at first, and more as those turn out to be stuck. Else all ranks might ask all others. */
struct senders {
    uint64_t hash;
    rank_list ranks;
    size_t stuck_count, asked_count;
};

enum { FIRST_SENDERS_ASKED = 4 };

static struct {
    enum phase phase;
    uint64_t serial;
    uint64_t wait_activity; /* the attempt starts over if this changes */
    double due;
    bool has_new_answers;
    unsigned awaited_count;
    VECTOR(struct senders) wildcards;
    struct graph graph, witnesses;
} attempt;

/* Questions would pile up at a rank that computes for long, so a new one is sent only once it
 * has answered the last. */
static void send_question(struct node *node)
{
    struct peer *peer = peer_of(node->rank);
    struct question question = {attempt.serial, attempt.phase == PHASE_CONFIRMING,
                                .wants_description = node->is_to_be_described};
    node->is_unasked = peer->owes_answer;
    peer->owes_answer = true;
    if (!node->is_unasked)
        channel_send(node->rank, TOPIC_QUESTION, &question, sizeof question);
}

static void ask(struct node *node)
{
    attempt.awaited_count++;
    send_question(node);
}

static void discover(int rank)
{
    if (!graph_find(&attempt.graph, rank))
        ask(graph_add(&attempt.graph, rank));
}

static void add_wildcard(const struct wait_edge *edge)
{
    VECTOR_EACH (senders, &attempt.wildcards)
        if (senders->hash == edge->value)
            return;
    struct senders senders = {.hash = edge->value};
    for (struct edge_cursor at = {.edge = edge}; edge_next_rank(&at);)
        PEERS_PUSH(&senders.ranks, at.rank);
    PEERS_PUSH(&attempt.wildcards, senders);
}

static void ask_more_senders(struct senders *senders)
{
    const int *ranks = senders->ranks.items;
    size_t count = senders->ranks.count;
    size_t start = hash_pair(4, (uint64_t)lifecycle.world_rank) % count; /* spreads the load */
    while (senders->stuck_count < count &&
           graph_is_stuck(&attempt.graph, ranks[(start + senders->stuck_count) % count]))
        senders->stuck_count++;
    while (senders->asked_count < count &&
           senders->asked_count < 2 * senders->stuck_count + FIRST_SENDERS_ASKED)
        discover(ranks[(start + senders->asked_count++) % count]);
}

static void enter(enum phase phase, double due)
{
    attempt.phase = phase;
    attempt.due = due;
    attempt.serial++;
    attempt.awaited_count = 0;
    VECTOR_EACH (senders, &attempt.wildcards)
        VECTOR_FREE(&senders->ranks);
    VECTOR_FREE(&attempt.wildcards);
    for (struct node *node = attempt.graph.nodes; node; node = node->hh.next)
        node->is_unasked = false;
    if (phase == PHASE_IDLE) {
        graph_free(&attempt.graph);
        graph_free(&attempt.witnesses);
    }
}

static void give_up(double now)
{
    double interval = wait_list ? (now - blocked_since()) * INTERVAL_GROWTH : 0;
    enter(PHASE_IDLE, now + MAX(interval, SHORTEST_INTERVAL));
}

void proof_on_answer(int sender, const void *bytes, size_t size)
{
    const struct answer *answer = bytes;
    if (answer->kind == ANSWER_WITNESS) {
        struct node *witness = graph_find(&attempt.witnesses, sender);
        if (witness && !witness->state.size)
            byte_buffer_append(&witness->state, answer + 1, size - sizeof *answer);
        return;
    }
    struct node *node = graph_find(&attempt.graph, sender);
    peer_of(sender)->owes_answer = false;
    if (node && node->is_unasked)
        send_question(node);
    if (answer->serial != attempt.serial || !node)
        return;
    if (answer->kind == ANSWER_GIVE_WAY) {
        give_up(seconds_now());
        return;
    }
    attempt.awaited_count--;
    attempt.has_new_answers = true;
    if (answer->kind != ANSWER_BLOCKED)
        return;
    node->is_stuck = attempt.phase == PHASE_EXPLORING || answer->activity == node->activity;
    node->activity = answer->activity;
    node->state.size = 0;
    byte_buffer_append(&node->state, answer + 1, size - sizeof *answer);
    if (attempt.phase != PHASE_EXPLORING)
        return;
    EDGE_EACH (edge, node) {
        if (edge->kind == WAIT_FOR_ANY_SENDER)
            add_wildcard(edge);
        else
            discover(edge->runs->first);
    }
}

/* A message that went to the wrong rank may lie outside the knot. The answers have the pause to
 * come in, and the proof does not depend on them. */
static void ask_witnesses(void)
{
    node_list knot = {0};
    graph_find_knot(&attempt.graph, &knot);
    for (size_t i = 0; i < knot.count && i < DEADLOCK_MAX_RANKS_SHOWN; i++) {
        STATE_EACH (int, rank, knot.items[i], STATE_SENT_TO) {
            if (graph_find(&attempt.witnesses, *rank))
                continue;
            graph_add(&attempt.witnesses, *rank);
            struct question question = {.is_for_witness = true};
            channel_send(*rank, TOPIC_QUESTION, &question, sizeof question);
        }
    }
    VECTOR_FREE(&knot);
}

static _Noreturn void report(void)
{
    for (const struct node *witness = attempt.witnesses.nodes; witness;
         witness = witness->hh.next) {
        struct node *node =
            graph_find(&attempt.graph, witness->rank) ?: graph_add(&attempt.graph, witness->rank);
        if (!node_call(node, 0))
            byte_buffer_append(&node->state, witness->state.bytes, witness->state.size);
    }
    deadlock_report(&attempt.graph);
    rank_end_job();
}

static void confirm(double now)
{
    node_list knot = {0};
    graph_find_knot(&attempt.graph, &knot);
    for (struct node *node = attempt.graph.nodes; node; node = node->hh.next)
        node->is_stuck = false;
    enter(PHASE_CONFIRMING, now + FINAL_ANSWER_TIME);
    unsigned count = 0;
    VECTOR_EACH (node, &knot) {
        (*node)->is_to_be_described = count++ < DEADLOCK_MAX_RANKS_SHOWN;
        ask(*node);
    }
    VECTOR_FREE(&knot);
}

void proof_advance(double now)
{
    if (attempt.wait_activity != wait_activity) {
        attempt.wait_activity = wait_activity;
        enter(PHASE_IDLE, blocked_since() + FIRST_ATTEMPT);
    }
    bool is_asking = attempt.phase == PHASE_EXPLORING || attempt.phase == PHASE_CONFIRMING;
    if (is_asking && attempt.has_new_answers && attempt.due < now + ANSWER_TIME)
        attempt.due = now + ANSWER_TIME;
    if (attempt.has_new_answers)
        VECTOR_EACH (senders, &attempt.wildcards)
            ask_more_senders(senders);
    attempt.has_new_answers = false;
    if ((now < attempt.due && !(is_asking && attempt.awaited_count == 0)) ||
        !rule_enabled(RULE_DEADLOCK))
        return;

    if (attempt.phase == PHASE_IDLE) {
        enter(PHASE_EXPLORING, now + ANSWER_TIME + (now - blocked_since()) / 10);
        discover(lifecycle.world_rank);
    } else if (attempt.phase == PHASE_PAUSED) {
        confirm(now);
    } else if (graph_reduce(&attempt.graph) == 0) {
        give_up(now);
    } else if (attempt.phase == PHASE_EXPLORING) {
        enter(PHASE_PAUSED, now + PAUSE);
        ask_witnesses();
    } else {
        report();
    }
}
