#include "checks/deadlock/graph.h"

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
    HASH_FREE_EACH (node, graph->nodes)
        byte_buffer_free(&node->state);
    *graph = (struct graph){0};
}

const struct blocked_call *node_call(const struct node *node, uint32_t alternative)
{
    const struct blocked_call *found = NULL;
    STATE_EACH (struct blocked_call, call, node, STATE_CALL)
        if (call->first_alternative <= alternative)
            found = call;
    return found;
}

bool edge_next_rank(struct edge_cursor *cursor)
{
    if (cursor->run == cursor->edge->run_count)
        return false;
    const struct rank_run *run = &cursor->edge->runs[cursor->run];
    cursor->rank = run->first + cursor->index * run->stride;
    cursor->index = (cursor->index + 1) % run->count;
    cursor->run += cursor->index == 0;
    return true;
}

bool graph_is_stuck(const struct graph *graph, int rank)
{
    const struct node *node = graph_find(graph, rank);
    return node && node->is_stuck;
}

/* If not, a receive has taken the message, and the send is about to complete. */
static bool is_unreceived(const struct node *receiver, int sender, uint64_t number)
{
    bool is_listed = false, are_others_unreceived = false;
    STATE_EACH (struct message_run, run, receiver, STATE_UNRECEIVED) {
        if (run->sender == sender && number >= run->first && number <= run->last)
            return true;
        is_listed |= run->sender == sender;
        are_others_unreceived |= run->sender == OTHER_SENDERS;
    }
    return are_others_unreceived && !is_listed;
}

static bool are_all_senders_stuck(struct graph *graph, const struct wait_edge *edge)
{
    if (edge->value == graph->stuck_senders || edge->value == graph->free_senders)
        return edge->value == graph->stuck_senders;
    bool are_stuck = true;
    for (struct edge_cursor at = {.edge = edge}; are_stuck && edge_next_rank(&at);)
        are_stuck = graph_is_stuck(graph, at.rank);
    *(are_stuck ? &graph->stuck_senders : &graph->free_senders) = edge->value;
    return are_stuck;
}

bool graph_edge_is_stuck(struct graph *graph, const struct node *node, const struct wait_edge *edge)
{
    if (edge->kind == WAIT_FOR_ANY_SENDER)
        return are_all_senders_stuck(graph, edge);
    const struct node *other = graph_find(graph, edge->runs->first);
    return other && other->is_stuck &&
           (edge->kind != WAIT_FOR_RECEIVE || is_unreceived(other, node->rank, edge->value));
}

static bool can_be_released(struct graph *graph, const struct node *node)
{
    uint32_t alternative = 0;
    bool is_open = true;
    EDGE_EACH (edge, node) {
        if (edge->alternative != alternative) {
            if (is_open)
                return true;
            alternative = edge->alternative;
            is_open = true;
        }
        is_open = is_open && !graph_edge_is_stuck(graph, node, edge);
    }
    return is_open;
}

static void release(struct graph *graph, struct node *node)
{
    node->is_stuck = false;
    graph->stuck_senders = 0;
}

unsigned graph_reduce(struct graph *graph)
{
    struct node *last = NULL;
    graph->stuck_senders = graph->free_senders = 0;
    for (struct node *node = graph->nodes; node; node = node->hh.next) {
        last = node;
        /* A message that is still on its way may end the wait of its receiver. */
        STATE_EACH (int, rank, node, STATE_UNCONFIRMED)
            if (graph_is_stuck(graph, *rank) && !graph_find(graph, *rank)->is_in_library)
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

/* A stuck node that it waits for: itself only if there is no other. */
static struct node *successor(struct graph *graph, struct node *node)
{
    EDGE_EACH (edge, node)
        if (graph_edge_is_stuck(graph, node, edge))
            for (struct edge_cursor at = {.edge = edge}; edge_next_rank(&at);)
                if (at.rank != node->rank)
                    return graph_find(graph, at.rank);
    return node;
}

static void add_once(node_list *knot, struct node *node)
{
    if (!node->is_visited)
        PEERS_PUSH(knot, node);
    node->is_visited = true;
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

unsigned graph_find_knot(struct graph *graph, node_list *knot)
{
    struct node *node = find_lowest_of_a_cycle(graph);
    clear_visits(graph);
    for (; !node->is_visited; node = successor(graph, node))
        add_once(knot, node);
    unsigned cycle_length = (unsigned)knot->count;

    uint64_t added_senders = 0;
    for (size_t i = 0; i < knot->count; i++) {
        EDGE_EACH (edge, knot->items[i]) {
            bool is_set = edge->kind == WAIT_FOR_ANY_SENDER;
            if ((is_set && edge->value == added_senders) ||
                !graph_edge_is_stuck(graph, knot->items[i], edge))
                continue;
            for (struct edge_cursor at = {.edge = edge}; edge_next_rank(&at);)
                add_once(knot, graph_find(graph, at.rank));
            added_senders = is_set ? edge->value : added_senders;
        }
    }
    return cycle_length;
}
