/* The finding for a proven deadlock. */
#include "checks/deadlock/proof.h"
#include "checks/report.h"
#include "report/rank.h"
#include "state/transport/stack_dictionary.h"

enum { MAX_EDGES_SHOWN = 3, MAX_CYCLE_SHOWN = 10, MAX_SENDERS_SHOWN = 8 };

/* NULL if the node was not asked for a description. */
static const struct blocked_call *call_of(const struct node *node, uint32_t alternative)
{
    const struct blocked_call *found = NULL;
    STATE_EACH (struct blocked_call, call, node, STATE_CALL)
        if (call->first_alternative <= alternative)
            found = call;
    return found;
}

static const struct wait_edge *find_collective(const struct node *node, uint64_t key)
{
    EDGE_EACH (edge, node)
        if (edge->kind == WAIT_FOR_COLLECTIVE && edge->value == key)
            return edge;
    return NULL;
}

/* Within a collective, ranks wait for their partners in our exchange. The one to name is the rank
 * at the end of that chain, which has not entered the collective. */
static int rank_to_blame(const struct graph *graph, const struct wait_edge *edge)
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

static void show_edge(struct finding *finding, const struct graph *graph, const struct node *node,
                      const struct wait_edge *edge)
{
    const char *function = functions[call_of(node, edge->alternative)->stack.tag].name;
    if (edge->kind != WAIT_FOR_ANY_SENDER) {
        int rank = rank_to_blame(graph, edge);
        finding_detail(finding, "rank %d waits in %s for rank %d %s", node->rank, function, rank,
                       edge->text);
        finding_add_wait(finding, node->rank, rank, function);
        return;
    }
    finding_detail(finding, "rank %d waits in %s for any rank %s", node->rank, function,
                   edge->text);
    struct edge_cursor at = {.edge = edge};
    for (int i = 0; i < MAX_SENDERS_SHOWN && edge_next_rank(&at); i++)
        if (at.rank != node->rank)
            finding_add_wait(finding, node->rank, at.rank, function);
}

static void show_node(struct finding *finding, struct graph *graph, const struct node *node,
                      const struct blocked_call *primary)
{
    unsigned count = 0;
    EDGE_EACH (edge, node)
        if (graph_edge_is_stuck(graph, node, edge) && count++ < MAX_EDGES_SHOWN)
            show_edge(finding, graph, node, edge);
    if (count > MAX_EDGES_SHOWN)
        finding_detail(finding, "  and for %u more", count - MAX_EDGES_SHOWN);
    STATE_EACH (char, text, node, STATE_NEAR_MISS)
        finding_detail(finding, "  %s is waiting", text);
    STATE_EACH (struct blocked_call, call, node, STATE_CALL)
        if (call != primary)
            finding_related(finding,
                            phrase_of("blocked in %s", functions[call->stack.tag].name).text,
                            node->rank, stack_dictionary_read(&call->stack));
}

static void write_headline(struct finding *finding, struct node *const *cycle, unsigned length)
{
    struct phrase path = {""};
    for (unsigned i = 0; i < length && i < MAX_CYCLE_SHOWN; i++)
        path = phrase_of("%s%d -> ", path.text, cycle[i]->rank);
    if (length == 1)
        finding_message(finding, "rank %d waits for itself", cycle[0]->rank);
    else
        finding_message(finding, "ranks wait for each other in a cycle: %s%s%d", path.text,
                        length > MAX_CYCLE_SHOWN ? "... -> " : "", cycle[0]->rank);
}

/* The finding is placed at the call that says most: one that waits for a message rather than a
 * collective, and any collective rather than MPI_Finalize. */
static struct finding *begin(struct node *const *cycle, unsigned length,
                             const struct blocked_call **primary)
{
    int best_score = -1;
    for (unsigned i = 0; i < length; i++) {
        const struct blocked_call *call = call_of(cycle[i], 0);
        const struct wait_edge *edge = chunk_next_tagged(&cycle[i]->state, STATE_EDGE, NULL);
        int score = !call ? -1
                          : (edge->kind != WAIT_FOR_COLLECTIVE) +
                                (functions[call->stack.tag].id != FN_Finalize);
        if (score > best_score) {
            *primary = call;
            best_score = score;
        }
    }
    const struct chunk *stack = *primary ? &(*primary)->stack : NULL;
    return finding_begin(RULE_DEADLOCK, stack ? functions[stack->tag].name : NULL,
                         stack_dictionary_read(stack));
}

COLD void deadlock_report(struct graph *graph)
{
    node_list knot = {0};
    unsigned length = graph_find_knot(graph, &knot), unshown = 0;
    const struct blocked_call *primary = NULL;
    struct finding *finding = begin(knot.items, length, &primary);
    if (!finding)
        rank_end_job();
    write_headline(finding, knot.items, length);
    VECTOR_EACH (node, &knot) {
        finding_add_rank(finding, (*node)->rank);
        if (call_of(*node, 0))
            show_node(finding, graph, *node, primary);
        else
            unshown++;
    }
    if (unshown)
        finding_detail(finding, "%u more ranks are part of it", unshown);
    finding_emit(finding);
    rank_end_job();
}
