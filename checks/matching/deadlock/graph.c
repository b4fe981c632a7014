#include "checks/matching/deadlock/graph.h"

struct node *graph_find(const struct graph *graph, int rank)
{
    struct node *node;
    HASH_FIND_INT(graph->nodes, &rank, node);
    return node;
}

struct node *graph_add(struct graph *graph, int rank)
{
    struct node *node = peers_allocate(sizeof *node);
    node->rank = rank;
    PEERS_HASH_INSIST(node, HASH_ADD_INT(graph->nodes, rank, node));
    return node;
}

void graph_free(struct graph *graph)
{
    struct node *node = graph->nodes;
    HASH_CLEAR(hh, graph->nodes);
    while (node) {
        struct node *next = node->hh.next;
        statement_free(&node->statement);
        free(node);
        node = next;
    }
    *graph = (struct graph){0};
}

bool need_visit_ranks(const struct node *node, const struct wait_edge *wait_edge,
                      bool (*visit)(int rank, void *context), void *context)
{
    const struct rank_run *runs = (const void *)node->statement.sections[SECTION_RUNS].bytes;
    for (uint32_t i = wait_edge->first_run; i < wait_edge->first_run + wait_edge->run_count; i++)
        for (int32_t j = 0; j < runs[i].count; j++)
            if (!visit(runs[i].first + j * runs[i].stride, context))
                return false;
    return true;
}

int need_first_rank(const struct node *node, const struct wait_edge *wait_edge)
{
    const struct rank_run *runs = (const void *)node->statement.sections[SECTION_RUNS].bytes;
    return runs[wait_edge->first_run].first;
}

bool graph_is_stuck(const struct graph *graph, int rank)
{
    const struct node *node = graph_find(graph, rank);
    return node && node->is_stuck;
}

static bool is_stuck(int rank, void *graph)
{
    return graph_is_stuck(graph, rank);
}

/* Else a receive has taken the message, and the send is about to complete. */
static bool is_unreceived(const struct node *receiver, int sender, uint64_t number)
{
    BYTE_BUFFER_EACH(struct message_run, run, &receiver->statement.sections[SECTION_UNRECEIVED])
    if (run->sender == sender && number >= run->first && number <= run->last)
        return true;
    return false;
}

static bool are_all_senders_stuck(struct graph *graph, const struct node *node,
                                  const struct wait_edge *wait_edge)
{
    if (wait_edge->value != graph->hopeless_senders && wait_edge->value != graph->hopeful_senders) {
        if (need_visit_ranks(node, wait_edge, is_stuck, graph))
            graph->hopeless_senders = wait_edge->value;
        else
            graph->hopeful_senders = wait_edge->value;
    }
    return wait_edge->value == graph->hopeless_senders;
}

bool graph_need_is_hopeless(struct graph *graph, const struct node *node,
                            const struct wait_edge *wait_edge)
{
    if (wait_edge->kind == WAIT_FOR_ANY_SENDER)
        return are_all_senders_stuck(graph, node, wait_edge);
    if (!need_visit_ranks(node, wait_edge, is_stuck, graph))
        return false;
    return wait_edge->kind != WAIT_FOR_RECEIVE ||
           is_unreceived(graph_find(graph, need_first_rank(node, wait_edge)), node->rank,
                         wait_edge->value);
}

static bool can_be_released(struct graph *graph, const struct node *node)
{
    uint32_t alternative = 0;
    bool is_open = true;
    BYTE_BUFFER_EACH(struct wait_edge, wait_edge, &node->statement.sections[SECTION_NEEDS])
    {
        if (wait_edge->alternative != alternative) {
            if (is_open)
                return true;
            alternative = wait_edge->alternative;
            is_open = true;
        }
        is_open = is_open && !graph_need_is_hopeless(graph, node, wait_edge);
    }
    return is_open;
}

static void release(struct graph *graph, struct node *node)
{
    node->is_stuck = false;
    graph->hopeless_senders = 0;
}

unsigned graph_reduce(struct graph *graph)
{
    struct node *last = NULL;
    graph->hopeless_senders = graph->hopeful_senders = 0;
    for (struct node *node = graph->nodes; node; node = node->hh.next) {
        last = node;
        BYTE_BUFFER_EACH(int, rank, &node->statement.sections[SECTION_UNCONFIRMED])
        if (is_stuck(*rank, graph))
            release(graph, graph_find(graph, *rank));
    }
    /* Releases spread against the order of discovery. */
    unsigned count;
    bool has_changed;
    do {
        count = 0;
        has_changed = false;
        for (struct node *node = last; node; node = node->hh.prev) {
            if (node->is_stuck && can_be_released(graph, node)) {
                release(graph, node);
                has_changed = true;
            }
            count += node->is_stuck;
        }
    } while (has_changed);
    return count;
}

struct search {
    struct graph *graph;
    struct byte_buffer *knot;
    int from, found;
};

static bool prefer_another_rank(int rank, void *context)
{
    struct search *search = context;
    search->found = rank;
    return rank == search->from;
}

static struct node *successor(struct graph *graph, const struct node *node)
{
    struct search search = {.from = node->rank, .found = node->rank};
    BYTE_BUFFER_EACH(struct wait_edge, wait_edge, &node->statement.sections[SECTION_NEEDS])
    if (search.found == node->rank && graph_need_is_hopeless(graph, node, wait_edge))
        need_visit_ranks(node, wait_edge, prefer_another_rank, &search);
    return graph_find(graph, search.found);
}

static bool enlist(int rank, void *context)
{
    const struct search *search = context;
    struct node *node = graph_find(search->graph, rank);
    if (!node->is_visited)
        byte_buffer_append(search->knot, &node, sizeof(void *));
    node->is_visited = true;
    return true;
}

static void clear_visits(const struct graph *graph)
{
    for (struct node *node = graph->nodes; node; node = node->hh.next)
        node->is_visited = false;
}

static struct node *find_lowest_of_a_cycle(struct graph *graph)
{
    struct node *node = graph->nodes;
    while (!node->is_stuck)
        node = node->hh.next;
    clear_visits(graph);
    for (; !node->is_visited; node = successor(graph, node))
        node->is_visited = true;
    struct node *lowest = node;
    for (struct node *other = successor(graph, node); other != node;
         other = successor(graph, other))
        lowest = other->rank < lowest->rank ? other : lowest;
    return lowest;
}

unsigned graph_find_knot(struct graph *graph, struct byte_buffer *knot)
{
    struct search search = {.graph = graph, .knot = knot};
    struct node *node = find_lowest_of_a_cycle(graph);
    clear_visits(graph);
    for (; !node->is_visited; node = successor(graph, node))
        enlist(node->rank, &search);
    unsigned cycle_length = (unsigned)(knot->size / sizeof(void *));

    uint64_t enlisted_senders = 0;
    for (size_t i = 0; i < knot->size / sizeof(void *); i++) {
        node = ((struct node **)knot->bytes)[i];
        BYTE_BUFFER_EACH(struct wait_edge, wait_edge, &node->statement.sections[SECTION_NEEDS])
        {
            bool is_set = wait_edge->kind == WAIT_FOR_ANY_SENDER;
            if ((is_set && wait_edge->value == enlisted_senders) ||
                !graph_need_is_hopeless(graph, node, wait_edge))
                continue;
            need_visit_ranks(node, wait_edge, enlist, &search);
            enlisted_senders = is_set ? wait_edge->value : enlisted_senders;
        }
    }
    return cycle_length;
}
