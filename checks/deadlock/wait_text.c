#include "checks/deadlock/wait_text.h"

#include "checks/background.h"
#include "state/transport/stack_dictionary.h"

enum { MAX_SENDERS_SHOWN = 8, MAX_OPERATIONS_SHOWN = 3 };

static const struct wait_edge *find_collective(const struct node *node, uint64_t key)
{
    EDGE_EACH (edge, node)
        if (edge->kind == WAIT_FOR_COLLECTIVE && edge->value == key)
            return edge;
    return NULL;
}

/* Within a collective, ranks wait for their partners in our exchange. The one to name is the rank
 * at the end of that chain, which has not entered the collective. */
static int awaited_rank(const struct graph *graph, const struct wait_edge *edge)
{
    int rank = edge->runs->first;
    for (unsigned left = HASH_COUNT(graph->nodes); left && edge->kind == WAIT_FOR_COLLECTIVE;
         left--) {
        const struct node *node = graph_find(graph, rank);
        if (!node || !(edge = find_collective(node, edge->value)))
            break;
        rank = edge->runs->first;
    }
    return rank;
}

void wait_text_show_edge(struct finding *finding, const struct graph *graph,
                         const struct node *node, const struct wait_edge *edge)
{
    const struct blocked_call *call = node_call(node, edge->alternative);
    const char *function = functions[call->stack.tag].name;
    const char *verb = call->manner == MANNER_POLLING ? "polls with" : "waits in";
    background_add_groups(finding, edge->text);
    if (edge->kind != WAIT_FOR_ANY_SENDER) {
        int rank = awaited_rank(graph, edge);
        finding_detail(finding, "rank %d %s %s for rank %d %s", node->rank, verb, function, rank,
                       edge->text);
        finding_add_wait(finding, node->rank, rank, function);
        return;
    }
    finding_detail(finding, "rank %d %s %s for any rank %s", node->rank, verb, function,
                   edge->text);
    struct edge_cursor at = {.edge = edge};
    for (int i = 0; i < MAX_SENDERS_SHOWN && edge_next_rank(&at); i++)
        if (at.rank != node->rank)
            finding_add_wait(finding, node->rank, at.rank, function);
}

void wait_text_show_operations(struct finding *finding, const struct node *node)
{
    unsigned counts[OPERATION_KIND_COUNT] = {0}, unshown = 0;
    OPERATION_EACH (operation, node) {
        if (operation_is_the_call(operation, node))
            continue;
        if (counts[operation->kind]++ < MAX_OPERATIONS_SHOWN)
            finding_detail(finding, "  %s", operation_line(operation).text);
        else
            unshown++;
    }
    if (unshown)
        finding_detail(finding, "  and %u or more others", unshown);
}

struct gone_on {
    int score, rank;
    const struct blocked_call *call;
    const struct node *waiter;
    const struct wait_edge *edge;
};

/* MPI_Finalize says most, since nothing can follow it. Of two ranks that wait for each other in
 * different collectives, neither is known to be the one that has gone on. */
static struct gone_on judge(const struct graph *graph, const struct node *waiter,
                            const struct wait_edge *edge)
{
    struct gone_on found = {.rank = awaited_rank(graph, edge), .waiter = waiter, .edge = edge};
    const struct node *node = graph_find(graph, found.rank);
    const struct blocked_call *own = node_call(waiter, edge->alternative);
    if (edge->kind == WAIT_FOR_ANY_SENDER || !*edge->text || !own || !node || node == waiter ||
        functions[own->stack.tag].id == FN_Finalize || !(found.call = node_call(node, 0)) ||
        !found.call->is_collective)
        return found;
    found.score = functions[found.call->stack.tag].id == FN_Finalize ? 3
                  : edge->kind != WAIT_FOR_COLLECTIVE                ? 2
                                                                     : 1;
    return found;
}

bool wait_text_show_gone_on(struct finding *finding, const struct graph *graph,
                            const node_list *nodes, bool is_cause)
{
    struct gone_on best = {0};
    VECTOR_EACH (node, nodes) {
        EDGE_EACH (edge, *node) {
            if (best.score > 1 && edge->kind == WAIT_FOR_COLLECTIVE && nodes->count > 64)
                continue; /* each costs a walk through the exchange */
            struct gone_on found = judge(graph, *node, edge);
            best = found.score > best.score ? found : best;
        }
    }
    if (!best.score)
        return false;
    const struct blocked_call *own = node_call(best.waiter, best.edge->alternative);
    const char *function = functions[best.call->stack.tag].name;
    finding_detail(finding, "rank %d %s %s at %s", best.rank,
                   best.score > 1 ? "has gone on to" : "is in another collective,", function,
                   phrase_of_stack(stack_dictionary_read(&best.call->stack), 3).text);
    if (!is_cause)
        return true;
    finding_detail(finding, "but rank %d, at %s, still needs it %s", best.waiter->rank,
                   phrase_of_stack(stack_dictionary_read(&own->stack), 3).text, best.edge->text);
    finding_message(finding, "rank %d is in %s, while rank %d waits for it in %s", best.rank,
                    function, best.waiter->rank, functions[own->stack.tag].name);
    if (best.score == 1)
        finding_help(finding, "make the collective calls in the same order on all ranks");
    else
        finding_help(finding,
                     "find out why rank %d gets to %s without the matching call, or why rank %d "
                     "makes one too many",
                     best.rank, function, best.waiter->rank);
    return true;
}
