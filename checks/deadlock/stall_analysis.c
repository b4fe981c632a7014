#include "checks/deadlock/stall_analysis.h"

#include "base/options.h"

const struct blocked_call *node_longest_call(const struct node *node)
{
    const struct blocked_call *longest = NULL;
    STATE_EACH (struct blocked_call, call, node, STATE_CALL)
        if (!longest || call->seconds > longest->seconds)
            longest = call;
    return longest;
}

static double seconds_waited(const struct node *node)
{
    return node_longest_call(node) ? node_longest_call(node)->seconds : 0;
}

/* A rank that is in a call only for the moment is running. */
static bool is_waiting(const struct node *node)
{
    return seconds_waited(node) > (options.stall_timeout < 4 ? options.stall_timeout / 4 : 1);
}

static void reach(struct stall *stall, const struct node *waiter, int rank)
{
    struct node *node = graph_find(stall->graph, rank) ?: graph_add(stall->graph, rank);
    if (!node->is_visited) {
        node_list *list = is_waiting(node)                     ? &stall->waiters
                          : survey_answer(stall->survey, rank) ? &stall->culprits
                                                               : &stall->out_of_reach;
        PEERS_PUSH(list, node);
    }
    node->is_visited = true;
    if (waiter && stall->culprits.count && node == stall->culprits.items[0] &&
        (!stall->first_waiter || (node_longest_call(stall->first_waiter)->is_collective &&
                                  !node_longest_call(waiter)->is_collective)))
        stall->first_waiter = waiter;
}

static void follow_waits(struct stall *stall)
{
    const struct node *without_edges = NULL;
    uint64_t last_senders = 0;
    for (struct node *node = stall->graph->nodes; node; node = node->hh.next)
        if (seconds_waited(node) > options.stall_timeout / 2)
            reach(stall, NULL, node->rank);
    for (size_t i = 0; i < stall->waiters.count; i++) {
        const struct node *node = stall->waiters.items[i];
        if (!without_edges && !chunk_next_tagged(&node->state, STATE_EDGE, NULL))
            without_edges = node;
        EDGE_EACH (edge, node) {
            if (edge->kind == WAIT_FOR_ANY_SENDER && edge->value == last_senders)
                continue;
            last_senders = edge->kind == WAIT_FOR_ANY_SENDER ? edge->value : last_senders;
            for (struct edge_cursor at = {.edge = edge}; edge_next_rank(&at);)
                reach(stall, node, at.rank);
        }
    }
    /* Where a call does not tell whom it waits for, any rank that is running may be the one. */
    if (without_edges && !stall->culprits.count)
        JSON_EACH (answer, stall->survey->answers)
            reach(stall, without_edges, (int)json_get_integer(answer, "rank"));
}

int node_compare_ranks(const void *first, const void *second)
{
    return (*(struct node *const *)first)->rank - (*(struct node *const *)second)->rank;
}

/* The likeliest cause comes first. A collective waits for everyone, and so tells least; a loop that
 * polls is what keeps a cycle from being a deadlock; and the odd one out is a small group. */
static int compare_groups(const void *first, const void *second)
{
    const struct stall_group *a = first, *b = second;
    return (a->call->is_collective - b->call->is_collective)
               ?: (b->call->manner == MANNER_POLLING) - (a->call->manner == MANNER_POLLING)
               ?: (int)a->nodes.count - (int)b->nodes.count
               ?: node_compare_ranks(a->nodes.items, b->nodes.items);
}

static void make_groups(struct stall *stall)
{
    VECTOR_SORT(&stall->waiters, node_compare_ranks);
    VECTOR_EACH (node, &stall->waiters) {
        const struct blocked_call *call = node_longest_call(*node);
        struct stall_group *found = NULL;
        VECTOR_EACH (group, &stall->groups)
            if (group->call->stack.size == call->stack.size &&
                memcmp(&group->call->stack, &call->stack, chunk_length(call->stack.size)) == 0)
                found = group;
        if (!found) {
            PEERS_PUSH(&stall->groups, (struct stall_group){.call = call});
            found = &stall->groups.items[stall->groups.count - 1];
        }
        PEERS_PUSH(&found->nodes, *node);
    }
    VECTOR_SORT(&stall->groups, compare_groups);
}

struct stall stall_analyse(struct survey *survey)
{
    struct stall stall = {survey, .graph = &survey->graph};
    follow_waits(&stall);
    if (stall.waiters.count)
        make_groups(&stall);
    return stall;
}

void stall_free(struct stall *stall)
{
    VECTOR_EACH (group, &stall->groups)
        VECTOR_FREE(&group->nodes);
    VECTOR_FREE(&stall->groups);
    VECTOR_FREE(&stall->waiters);
    VECTOR_FREE(&stall->culprits);
    VECTOR_FREE(&stall->out_of_reach);
}
