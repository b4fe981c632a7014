#include "checks/matching/deadlock/inquiry.h"

#include "checks/matching/deadlock/deadlock.h"
#include "checks/matching/deadlock/testimony.h"
#include "report/rule.h"
#include "state/lifecycle.h"
#include "state/transport/channel.h"

/* In seconds. Later attempts come at growing intervals: the last rank to block starts afresh. */
static const double FIRST_ATTEMPT = 0.6, SHORTEST_INTERVAL = 0.3, INTERVAL_GROWTH = 0.4;
static const double PATIENCE = 0.25, FINAL_PATIENCE = 1.5;
/* Not needed for what we count; it covers messages from calls that we do not see. */
static const double PAUSE = 0.5;

enum phase { PHASE_IDLE, PHASE_EXPLORING, PHASE_PAUSED, PHASE_CONFIRMING };

/* The ranks that a wildcard names. One that runs settles the matter, so they are asked in a window
 * that grows with the answers; else ranks that all wait for any rank would all ask all. */
struct sweep {
    uint64_t senders;
    struct byte_buffer ranks; /* of int */
    size_t stuck_count, asked_count;
};

enum { FIRST_WINDOW = 4 };

static struct {
    enum phase phase;
    uint64_t serial;
    uint64_t wait_activity; /* for which the rest holds */
    double due;
    bool has_news;
    unsigned awaited_count;
    struct byte_buffer sweeps; /* of struct sweep */
    struct graph graph;
} inquiry;

/* Questions would pile up at a rank that computes for long, so each asker leaves it only one. */
static void send_question(struct node *node)
{
    struct peer *peer = peer_of(node->rank);
    struct question question = {inquiry.serial, inquiry.phase == PHASE_CONFIRMING,
                                node->is_to_be_described};
    node->is_unasked = peer->owes_answer;
    peer->owes_answer = true;
    if (!node->is_unasked)
        channel_send(node->rank, TOPIC_QUESTION, &question, sizeof question);
}

static void ask(struct node *node)
{
    inquiry.awaited_count++;
    send_question(node);
}

static void discover(int rank)
{
    if (!graph_find(&inquiry.graph, rank))
        ask(graph_add(&inquiry.graph, rank));
}

static bool append_rank(int rank, void *ranks)
{
    byte_buffer_append(ranks, &rank, sizeof rank);
    return true;
}

static void add_sweep(const struct node *node, const struct wait_edge *wait_edge)
{
    BYTE_BUFFER_EACH(struct sweep, sweep, &inquiry.sweeps)
    if (sweep->senders == wait_edge->value)
        return;
    struct sweep sweep = {.senders = wait_edge->value};
    need_visit_ranks(node, wait_edge, append_rank, &sweep.ranks);
    byte_buffer_append(&inquiry.sweeps, &sweep, sizeof sweep);
}

static void advance_sweep(struct sweep *sweep)
{
    const int *ranks = (const int *)sweep->ranks.bytes;
    size_t count = sweep->ranks.size / sizeof *ranks;
    size_t start = hash_pair(4, (uint64_t)lifecycle.world_rank) % count;
    while (sweep->stuck_count < count &&
           graph_is_stuck(&inquiry.graph, ranks[(start + sweep->stuck_count) % count]))
        sweep->stuck_count++;
    while (sweep->asked_count < count && sweep->asked_count < 2 * sweep->stuck_count + FIRST_WINDOW)
        discover(ranks[(start + sweep->asked_count++) % count]);
}

static void explore(const struct node *node)
{
    BYTE_BUFFER_EACH(struct wait_edge, wait_edge, &node->statement.sections[SECTION_NEEDS])
    {
        if (wait_edge->kind == WAIT_FOR_ANY_SENDER)
            add_sweep(node, wait_edge);
        else
            discover(need_first_rank(node, wait_edge));
    }
}

static void enter(enum phase phase, double due)
{
    inquiry.phase = phase;
    inquiry.due = due;
    inquiry.serial++;
    inquiry.awaited_count = 0;
    BYTE_BUFFER_EACH(struct sweep, sweep, &inquiry.sweeps)
    byte_buffer_free(&sweep->ranks);
    byte_buffer_free(&inquiry.sweeps);
    for (struct node *node = inquiry.graph.nodes; node; node = node->hh.next)
        node->is_unasked = false;
    if (phase == PHASE_IDLE)
        graph_free(&inquiry.graph);
}

static void give_up(double now)
{
    double interval = wait_first() ? (now - testimony_blocked_since()) * INTERVAL_GROWTH : 0;
    enter(PHASE_IDLE, now + (interval > SHORTEST_INTERVAL ? interval : SHORTEST_INTERVAL));
}

static void on_answer(int sender, const void *bytes, size_t size)
{
    (void)size;
    const struct answer *answer = bytes;
    struct node *node = graph_find(&inquiry.graph, sender);
    peer_of(sender)->owes_answer = false;
    if (node && node->is_unasked)
        send_question(node);
    if (answer->serial != inquiry.serial || !node)
        return;
    if (answer->verdict == VERDICT_TAKEN) {
        give_up(peers_clock());
        return;
    }
    inquiry.awaited_count--;
    inquiry.has_news = true;
    if (answer->verdict != VERDICT_BLOCKED)
        return;
    uint64_t first_epoch = node->statement.epoch;
    statement_free(&node->statement);
    statement_unpack(&node->statement, answer + 1);
    node->is_stuck = inquiry.phase == PHASE_EXPLORING || node->statement.epoch == first_epoch;
    if (inquiry.phase == PHASE_EXPLORING)
        explore(node);
}

void inquiry_listen(void)
{
    channel_listen(TOPIC_ANSWER, on_answer);
}

static void confirm(double now)
{
    struct byte_buffer knot = {0};
    graph_find_knot(&inquiry.graph, &knot);
    for (struct node *node = inquiry.graph.nodes; node; node = node->hh.next)
        node->is_stuck = false;
    enter(PHASE_CONFIRMING, now + FINAL_PATIENCE);
    unsigned count = 0;
    BYTE_BUFFER_EACH(struct node *, node, &knot)
    {
        (*node)->is_to_be_described = count++ < DEADLOCK_MAX_RANKS_SHOWN;
        ask(*node);
    }
    byte_buffer_free(&knot);
}

void inquiry_advance(double now)
{
    if (inquiry.wait_activity != wait_activity()) {
        inquiry.wait_activity = wait_activity();
        enter(PHASE_IDLE, testimony_blocked_since() + FIRST_ATTEMPT);
    }
    bool is_asking = inquiry.phase == PHASE_EXPLORING || inquiry.phase == PHASE_CONFIRMING;
    if (is_asking && inquiry.has_news && inquiry.due < now + PATIENCE)
        inquiry.due = now + PATIENCE;
    if (inquiry.has_news)
        BYTE_BUFFER_EACH(struct sweep, sweep, &inquiry.sweeps)
    advance_sweep(sweep);
    inquiry.has_news = false;
    if ((now < inquiry.due && !(is_asking && inquiry.awaited_count == 0)) ||
        !rule_enabled(RULE_DEADLOCK))
        return;

    if (inquiry.phase == PHASE_IDLE) {
        enter(PHASE_EXPLORING, now + PATIENCE + (now - testimony_blocked_since()) / 10);
        discover(lifecycle.world_rank);
    } else if (inquiry.phase == PHASE_PAUSED) {
        confirm(now);
    } else if (graph_reduce(&inquiry.graph) == 0) {
        give_up(now);
    } else if (inquiry.phase == PHASE_EXPLORING) {
        enter(PHASE_PAUSED, now + PAUSE);
    } else {
        deadlock_report(&inquiry.graph);
    }
}
