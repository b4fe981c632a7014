/* Whether two ranks have made the same calls in different orders, and the finding.
 *
 * Calls are the same if their innermost frames are on the same lines, for some number of frames:
 * one for direct calls, and more for calls through wrappers. The callers beyond may differ, as in
 * `if (rank == 0) { f(); g(); } else { g(); f(); }`. */
#include "checks/background.h"
#include "checks/collectives/crossed.h"
#include "checks/report.h"
#include "checks/stack_lines.h"
#include "report/frames.h"
#include "symbols/stack_record.h"
#include "symbols/symbols.h"

#include <ctype.h>
#include <inttypes.h>

enum { MAX_FRAMES = 32 };

/* The calls of both sides from the newest to `last`, as told apart by the frames up to `depth`. */
struct stretch {
    const struct crossed_side *sides;
    unsigned last, depth;
};

static uint64_t place_of(struct stretch stretch, unsigned side, unsigned age)
{
    return lines_of(stretch.sides[side].calls[age].stack)->up_to[stretch.depth];
}

static bool is_crossed_at(struct stretch stretch, unsigned age)
{
    return place_of(stretch, 0, age) != place_of(stretch, 1, age);
}

static bool is_reordering(struct stretch stretch)
{
    uint64_t balance = 0;
    for (unsigned age = 0; age <= stretch.last; age++)
        balance += place_of(stretch, 0, age) - place_of(stretch, 1, age);
    return balance == 0 && is_crossed_at(stretch, 0) && is_crossed_at(stretch, stretch.last);
}

/* The frame at which the stretch tells this call from the others. It is the caller's to free. */
static json_t *deciding_frame(const struct stack *stack, unsigned depth)
{
    json_t *frames = frames_of_stack(stack), *found = NULL;
    JSON_EACH (frame, frames)
        if (!frame_is_hidden(frame) && depth-- == 0)
            found = json_incref(frame);
    json_decref(frames);
    return found;
}

/* Empty if the source cannot be read. Stacks keep only the text of their first frame. */
static struct phrase source_at(const struct stack *stack, unsigned depth)
{
    struct phrase text = {""};
    json_t *wanted = deciding_frame(stack, depth);
    const void *address;
    for (unsigned i = 0; wanted && !text.text[0] && stack_frame(stack, i, &address); i++) {
        json_t *frames = symbols_at(place_of_frame(address));
        JSON_EACH (frame, frames)
            if (frame_hash_line(0, frame) == frame_hash_line(0, wanted))
                text = phrase_of("%s", json_get_text(frame, "source"));
        json_decref(frames);
    }
    json_decref(wanted);
    return text;
}

/* The word that the line assigns to, or else the whole line. */
static struct phrase target_of(const char *line)
{
    line += strspn(line, " \t");
    for (const char *sign = line; (sign = strchr(sign, '=')); sign += 2) {
        if (!sign[1])
            break;
        if (sign == line || sign[1] == '=' || strchr("<>!/", sign[-1]))
            continue;
        const char *end = sign, *start;
        while (end > line && strchr(" \t+-*", end[-1]))
            end--;
        for (start = end; start > line && !isspace((unsigned char)start[-1]);)
            start--;
        return phrase_of("%.*s", (int)(end - start), start);
    }
    return phrase_of("%s", line);
}

/* Ranks that take turns at a role also run each other's lines, but use the result alike:
 *
 *     if (rank == owner) MPI_Allreduce(&value, &result, ...);
 *     else MPI_Allreduce(&zero, &result, ...);
 */
static bool have_one_destination(const struct split_call *a, const struct split_call *b,
                                 unsigned depth)
{
    bool is_same_variable =
        a->data.result == b->data.result && a->data.variable == b->data.variable;
    /* A wrapper that takes and returns values has both buffers among its own locals. */
    bool is_by_value = depth > 0 && a->data.result == b->data.result &&
                       (!is_same_variable || (a->data.source && a->data.source == b->data.source));
    if (!is_by_value)
        return is_same_variable;
    struct phrase first = source_at(a->stack, depth), second = source_at(b->stack, depth);
    if (!first.text[0] || !second.text[0])
        return is_same_variable;
    return strcmp(target_of(first.text).text, target_of(second.text).text) == 0;
}

/* When this side made the call that the other side made last. */
static unsigned age_of_counterpart(struct stretch stretch, unsigned side)
{
    unsigned age = 1;
    while (age < stretch.last && place_of(stretch, side, age) != place_of(stretch, !side, 0))
        age++;
    return age;
}

/* As with &results[step]: from each call to the next, both sides move their result alike. */
static bool results_move_alike(struct stretch stretch)
{
    const struct split_call *a = stretch.sides[0].calls, *b = stretch.sides[1].calls;
    for (unsigned age = 1; age <= stretch.last; age++)
        if (a[0].data.result - a[age].data.result != b[0].data.result - b[age].data.result)
            return false;
    return a[0].data.result != a[stretch.last].data.result;
}

/* A thread takes a role too: it runs the same work under other callers, with variables of its own.
 */
static bool is_change_of_threads(struct stretch stretch)
{
    for (unsigned age = 0; stretch.depth > 0 && age <= stretch.last; age++)
        if (stretch.sides[0].calls[age].data.has_varying_callers ||
            stretch.sides[1].calls[age].data.has_varying_callers)
            return true;
    return false;
}

static bool is_change_of_roles(struct stretch stretch)
{
    for (unsigned side = 0; side < 2; side++) {
        const struct split_call *now = stretch.sides[side].calls;
        const struct split_call *then = now + age_of_counterpart(stretch, side);
        /* A role that goes round leaves a rank alone in one call, and with the rest in another. */
        if ((now->ranks_at_site && then->ranks_at_site &&
             now->ranks_at_site != then->ranks_at_site) ||
            have_one_destination(now, then, stretch.depth))
            return true;
    }
    return results_move_alike(stretch) || is_change_of_threads(stretch);
}

static struct phrase describe_place(const struct stack *stack, unsigned depth)
{
    json_t *frame = deciding_frame(stack, depth);
    struct phrase text =
        json_get_integer(frame, "line")
            ? phrase_of("%s:%lld", json_get_text(frame, "file"), json_get_integer(frame, "line"))
            : phrase_of("%s+%s", json_get_text(frame, "object"), json_get_text(frame, "offset"));
    json_decref(frame);
    return text;
}

static void report(struct stretch stretch, const char *group_name)
{
    const struct crossed_side *sides = stretch.sides;
    const struct split_call *first = &sides[0].calls[stretch.last];
    struct finding *finding =
        finding_begin(RULE_CROSSED_CALLS, first->function->name, first->stack);
    if (!finding)
        return;
    finding_message(finding, "ranks make the same calls of %s on %s in different orders",
                    first->function->name, group_name);
    for (unsigned age = stretch.last + 1; age-- > 0;)
        if (is_crossed_at(stretch, age))
            finding_detail(finding, "collective call %" PRIu64 ": rank %d is at %s, rank %d at %s",
                           sides[0].calls[age].number, sides[0].rank,
                           describe_place(sides[0].calls[age].stack, stretch.depth).text,
                           sides[1].rank,
                           describe_place(sides[1].calls[age].stack, stretch.depth).text);
    finding_detail(finding, "the arguments fit, so each call takes the data meant for another");
    finding_related(finding, "it meets this call", sides[1].rank,
                    sides[1].calls[stretch.last].stack);
    finding_add_rank(finding, sides[0].rank);
    finding_add_rank(finding, sides[1].rank);
    background_add_groups(finding, group_name);
    finding_emit(finding);
}

COLD void crossed_judge(const struct crossed_side sides[2], unsigned count, const char *group_name)
{
    /* In a loop, the last call of one round and the first of the next are crossed as well. */
    static uint64_t reported_places;
    for (struct stretch stretch = {sides, 1, 0}; stretch.last < count; stretch.last++) {
        for (stretch.depth = 0; stretch.depth < MAX_FRAMES; stretch.depth++) {
            if (!is_reordering(stretch))
                continue;
            uint64_t places = 0;
            for (unsigned age = 0; age <= stretch.last; age++)
                places += is_crossed_at(stretch, age) ? place_of(stretch, 0, age) : 0;
            if (places != reported_places && !is_change_of_roles(stretch)) {
                reported_places = places;
                report(stretch, group_name);
            }
            return;
        }
    }
}
