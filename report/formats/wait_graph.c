/* Draws the wait-for graph of a deadlock in the HTML report. */
#include "report/formats/formats.h"

#include <math.h>

enum { NODES_MAX = 16, NODE_RADIUS = 20, MARGIN = 62 };

struct point {
    double x, y;
};

struct graph {
    json_int_t ranks[NODES_MAX];
    int count;
    double radius;
};

/* -1 if the rank is new and the graph is full. Ranks are placed as the waits name them, so that a
 * cycle goes round the circle. */
static int node_of(struct graph *graph, json_int_t rank)
{
    for (int i = 0; i < graph->count; i++)
        if (graph->ranks[i] == rank)
            return i;
    if (graph->count == NODES_MAX)
        return -1;
    graph->ranks[graph->count] = rank;
    return graph->count++;
}

static struct point centre_of(const struct graph *graph, int node)
{
    double angle = M_PI + 2 * M_PI * node / graph->count;
    return (struct point){graph->radius * cos(angle), graph->radius * sin(angle)};
}

static struct point step_towards(struct point from, struct point to, double distance)
{
    double share = distance / hypot(to.x - from.x, to.y - from.y);
    return (struct point){from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share};
}

/* Arrows bend to their left, so that two ranks that wait for each other show two. */
static void write_arrow(FILE *out, struct point from, struct point to, const json_t *wait)
{
    struct point bends[2];
    if (from.x == to.x && from.y == to.y) {
        bends[0] = (struct point){from.x - 45, from.y - 65};
        bends[1] = (struct point){from.x + 45, from.y - 65};
    } else {
        bends[0] = bends[1] = (struct point){(from.x + to.x) / 2 + (to.y - from.y) * 0.2,
                                             (from.y + to.y) / 2 - (to.x - from.x) * 0.2};
    }
    struct point start = step_towards(from, bends[0], NODE_RADIUS);
    struct point end = step_towards(to, bends[1], NODE_RADIUS + 3);
    fprintf(out, "<path class=\"wait\" d=\"M%.0f %.0fC%.0f %.0f %.0f %.0f %.0f %.0f\"><title>",
            start.x, start.y, bends[0].x, bends[0].y, bends[1].x, bends[1].y, end.x, end.y);
    markup_fill(out, wait, "{label}</title></path>");
}

static void write_drawing(FILE *out, struct graph *graph, const json_t *waits)
{
    double width = 2 * (graph->radius + MARGIN);
    double height = graph->count > 2 ? width : 2 * MARGIN;
    fprintf(out,
            "<svg role=\"img\" aria-label=\"Which rank waits for which\" width=\"%.0f\" "
            "viewBox=\"%.0f %.0f %.0f %.0f\">",
            width, -width / 2, -height / 2, width, height);
    JSON_EACH (wait, waits) {
        int from = node_of(graph, json_get_integer(wait, "rank"));
        int to = node_of(graph, json_get_integer(wait, "waits_for"));
        if (from >= 0 && to >= 0)
            write_arrow(out, centre_of(graph, from), centre_of(graph, to), wait);
    }
    for (int node = 0; node < graph->count; node++) {
        struct point centre = centre_of(graph, node);
        fprintf(out, "<circle cx=\"%.0f\" cy=\"%.0f\" r=\"%d\"/><text x=\"%.0f\" y=\"%.0f\">",
                centre.x, centre.y, NODE_RADIUS, centre.x, centre.y);
        fprintf(out, graph->ranks[node] < 0 ? "any</text>" : "%lld</text>", graph->ranks[node]);
    }
    fputs("</svg>", out);
}

void wait_graph_write(FILE *out, const json_t *waits)
{
    struct graph graph = {.count = 0};
    bool is_whole = true;
    JSON_EACH (wait, waits) {
        is_whole &= node_of(&graph, json_get_integer(wait, "rank")) >= 0;
        is_whole &= node_of(&graph, json_get_integer(wait, "waits_for")) >= 0;
    }
    if (!graph.count)
        return;
    graph.radius = graph.count == 1 ? 0 : fmax(75, 13.0 * graph.count);
    fputs("<figure class=\"graph\">", out);
    write_drawing(out, &graph, waits);
    fputs("<figcaption><ul>", out);
    if (!is_whole)
        fprintf(out, "<li class=\"faint\">The drawing shows the first %d ranks.", NODES_MAX);
    JSON_EACH (wait, waits)
        markup_fill(out, wait,
                    json_get_integer(wait, "waits_for") < 0
                        ? "<li>rank {rank} &rarr; any: <code>{label}</code>"
                        : "<li>rank {rank} &rarr; {waits_for}: <code>{label}</code>");
    fputs("</ul></figcaption></figure>\n", out);
}
