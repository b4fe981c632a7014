/* The finding for a proven deadlock. */
#include "checks/deadlock/near_miss.h"
#include "checks/deadlock/proof.h"
#include "checks/deadlock/wait_text.h"
#include "state/transport/stack_dictionary.h"

enum { MAX_EDGES_SHOWN = 3, MAX_CYCLE_SHOWN = 10 };

static void show_node(struct finding *finding, struct graph *graph, const struct node *node,
                      const struct blocked_call *primary)
{
    unsigned count = 0;
    EDGE_EACH (edge, node)
        if (*edge->text && graph_edge_is_stuck(graph, node, edge) && count++ < MAX_EDGES_SHOWN)
            wait_text_show_edge(finding, graph, node, edge);
    if (count > MAX_EDGES_SHOWN)
        finding_detail(finding, "  and for %u more", count - MAX_EDGES_SHOWN);
    wait_text_show_operations(finding, node);
    STATE_EACH (struct blocked_call, call, node, STATE_CALL)
        if (call != primary)
            finding_related(finding,
                            phrase_of("blocked in %s", functions[call->stack.tag].name).text,
                            node->rank, stack_dictionary_read(&call->stack));
}

static struct phrase describe_cycle(struct node *const *cycle, unsigned length)
{
    struct phrase path = {""};
    for (unsigned i = 0; i < length && i < MAX_CYCLE_SHOWN; i++)
        path = phrase_of("%s%d -> ", path.text, cycle[i]->rank);
    if (length == 1)
        return phrase_of("rank %d waits for itself", cycle[0]->rank);
    return phrase_of("ranks wait for each other in a cycle: %s%s%d", path.text,
                     length > MAX_CYCLE_SHOWN ? "... -> " : "", cycle[0]->rank);
}

/* The finding is placed at the call that says most: one that waits for a message rather than a
 * collective, and any collective rather than MPI_Finalize; of those, the one with the near miss. */
static struct finding *begin(struct node *const *cycle, unsigned length,
                             const struct near_miss *miss, const struct blocked_call **primary)
{
    int best_score = -1;
    for (unsigned i = 0; i < length; i++) {
        const struct blocked_call *call = node_call(cycle[i], 0);
        const struct wait_edge *edge = chunk_next_tagged(&cycle[i]->state, STATE_EDGE, NULL);
        int score = !call ? -1
                          : 2 * (edge->kind != WAIT_FOR_COLLECTIVE) +
                                2 * (functions[call->stack.tag].id != FN_Finalize) +
                                (miss->difference && miss->receiver == cycle[i]->rank);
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
    unsigned length = graph_find_knot(graph, &knot), shown = 0;
    const struct blocked_call *primary = NULL;
    struct near_miss miss = near_miss_find(graph);
    struct finding *finding = begin(knot.items, length, &miss, &primary);
    if (!finding) {
        VECTOR_FREE(&knot);
        return;
    }
    if (miss.difference)
        near_miss_show(finding, &miss, true);
    bool has_cause =
        wait_text_show_gone_on(finding, graph, &knot, !miss.difference) || miss.difference;
    (has_cause ? finding_detail : finding_message)(finding, "%s",
                                                   describe_cycle(knot.items, length).text);
    VECTOR_EACH (node, &knot) {
        finding_add_rank(finding, (*node)->rank);
        if (node_call(*node, 0) && shown < DEADLOCK_MAX_RANKS_SHOWN) {
            show_node(finding, graph, *node, primary);
            shown++;
        }
    }
    if (shown < knot.count)
        finding_detail(finding, "%zu more ranks are part of it", knot.count - shown);
    finding_emit(finding);
    VECTOR_FREE(&knot);
}
