#include "checks/matching/deadlock/deadlock.h"

#include "report/finding.h"
#include "report/rank.h"

#include <stdio.h>

enum { MAX_NEEDS_SHOWN = 3, MAX_CYCLE_SHOWN = 10, MAX_ANY_SENDER_EDGES = 8 };

struct edges {
    struct finding *finding;
    int from, left;
    const char *label;
};

static const struct blocked_call *call_of(const struct node *node, uint32_t alternative)
{
    const struct blocked_call *found = NULL;
    BYTE_BUFFER_EACH(struct blocked_call, call, &node->statement.sections[SECTION_CALLS])
    if (call->first_alternative <= alternative)
        found = call;
    return found;
}

static const struct stack *stack_of(const struct blocked_call *call)
{
    return call && call->stack_size ? stack_import(call->stack, call->stack_size) : NULL;
}

static const struct wait_edge *find_collective(const struct node *node, uint64_t key)
{
    BYTE_BUFFER_EACH(struct wait_edge, wait_edge, &node->statement.sections[SECTION_NEEDS])
    if (wait_edge->kind == WAIT_FOR_COLLECTIVE && wait_edge->value == key)
        return wait_edge;
    return NULL;
}

/* Within a collective, ranks wait for their partners in our exchange. The one to name is the rank
 * at the end of that chain, which is not in it. */
static int rank_to_blame(const struct graph *graph, const struct node *node,
                         const struct wait_edge *wait_edge)
{
    int rank = need_first_rank(node, wait_edge);
    for (unsigned left = HASH_COUNT(graph->nodes);
         left > 0 && wait_edge->kind == WAIT_FOR_COLLECTIVE; left--) {
        node = graph_find(graph, rank);
        wait_edge = node ? find_collective(node, wait_edge->value) : NULL;
        if (!wait_edge)
            break;
        rank = need_first_rank(node, wait_edge);
    }
    return rank;
}

static bool add_edge(int rank, void *context)
{
    struct edges *edges = context;
    if (rank != edges->from)
        finding_add_wait(edges->finding, edges->from, rank, edges->label);
    return --edges->left > 0;
}

static void show_need(struct finding *finding, const struct graph *graph, const struct node *node,
                      const struct wait_edge *wait_edge)
{
    const char *function = call_of(node, wait_edge->alternative)->function;
    if (wait_edge->kind == WAIT_FOR_ANY_SENDER) {
        finding_detail(finding, "rank %d waits in %s for any rank %s", node->rank, function,
                       wait_edge->text);
        need_visit_ranks(node, wait_edge, add_edge,
                         &(struct edges){finding, node->rank, MAX_ANY_SENDER_EDGES, function});
        return;
    }
    int rank = rank_to_blame(graph, node, wait_edge);
    finding_detail(finding, "rank %d waits in %s for rank %d %s", node->rank, function, rank,
                   wait_edge->text);
    finding_add_wait(finding, node->rank, rank, function);
}

static void show_node(struct finding *finding, struct graph *graph, const struct node *node,
                      const struct blocked_call *primary)
{
    unsigned count = 0;
    BYTE_BUFFER_EACH(struct wait_edge, wait_edge, &node->statement.sections[SECTION_NEEDS])
    if (graph_need_is_hopeless(graph, node, wait_edge) && count++ < MAX_NEEDS_SHOWN)
        show_need(finding, graph, node, wait_edge);
    if (count > MAX_NEEDS_SHOWN)
        finding_detail(finding, "  and for %u more", count - MAX_NEEDS_SHOWN);
    BYTE_BUFFER_EACH(struct near_miss, miss, &node->statement.sections[SECTION_NEAR_MISSES])
    finding_detail(finding, "  %s is waiting", miss->text);
    BYTE_BUFFER_EACH(struct blocked_call, call, &node->statement.sections[SECTION_CALLS])
    {
        char label[FUNCTION_NAME_SIZE + 16];
        (void)snprintf(label, sizeof label, "blocked in %s", call->function);
        if (call != primary)
            finding_related(finding, label, node->rank, stack_of(call));
    }
}

static void write_headline(struct finding *finding, struct node *const *cycle, unsigned length)
{
    char text[MAX_CYCLE_SHOWN * 16] = "";
    size_t used = 0;
    for (unsigned i = 0; i < length && i < MAX_CYCLE_SHOWN; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%d -> ", cycle[i]->rank);
    if (length == 1)
        finding_message(finding, "rank %d waits for itself", cycle[0]->rank);
    else
        finding_message(finding, "ranks wait for each other in a cycle: %s%s%d", text,
                        length > MAX_CYCLE_SHOWN ? "... -> " : "", cycle[0]->rank);
}

/* A rank that waits for one message has more to show than those that wait for it in a collective,
 * and those more than one in MPI_Finalize. */
static const struct blocked_call *choose_primary(struct node *const *cycle, unsigned length)
{
    const struct blocked_call *best = NULL;
    int best_score = -1;
    for (unsigned i = 0; i < length; i++) {
        const struct blocked_call *call = call_of(cycle[i], 0);
        const struct wait_edge *wait_edge =
            (const void *)cycle[i]->statement.sections[SECTION_NEEDS].bytes;
        if (!call)
            continue;
        int score = (wait_edge->kind != WAIT_FOR_COLLECTIVE) +
                    (strcmp(call->function, "MPI_Finalize") != 0);
        if (score > best_score) {
            best = call;
            best_score = score;
        }
    }
    return best;
}

COLD void deadlock_report(struct graph *graph)
{
    struct byte_buffer knot = {0};
    unsigned length = graph_find_knot(graph, &knot), unshown = 0;
    struct node *const *cycle = (struct node **)knot.bytes;
    const struct blocked_call *primary = choose_primary(cycle, length);
    struct finding *finding =
        finding_begin(RULE_DEADLOCK, primary ? primary->function : NULL, stack_of(primary));
    if (finding) {
        write_headline(finding, cycle, length);
        BYTE_BUFFER_EACH(struct node *, node, &knot)
        {
            finding_add_rank(finding, (*node)->rank);
            if (call_of(*node, 0))
                show_node(finding, graph, *node, primary);
            else
                unshown++;
        }
        if (unshown)
            finding_detail(finding, "%u more ranks are part of it", unshown);
        finding_emit(finding);
    }
    rank_end_job();
}
