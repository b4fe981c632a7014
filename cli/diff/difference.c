/* Whatever follows from a difference has a later time. So the earliest one has equal inputs: other
 * data from a rank was computed there, and another result of a call was made by the library. */
#include "cli/diff/difference.h"

#include "base/options.h"
#include "cli/diff/pairing.h"

#include <string.h>
#include <sys/param.h>

/* How often a line must have sent the same data after wildcards took other messages, before they
 * are no longer blamed. A sum in another order is often the same by luck. */
enum { HARMLESS_WILDCARD_ROUNDS = 3 };

struct search {
    const struct rank *ranks[2];
    struct difference *first; /* of this rank */
    struct verdict *verdict;
};

static void offer(struct difference *earliest, struct difference difference)
{
    if (!earliest->kind || difference.time < earliest->time)
        *earliest = difference;
}

/* `one` is of run `side`. */
static struct difference difference_of(enum difference_kind kind, const struct rank *rank, int side,
                                       const struct operation *one, const struct operation *other,
                                       uint32_t time)
{
    return (struct difference){kind, rank->number, time, {side ? other : one, side ? one : other}};
}

static struct difference reordering_of(const struct rank *rank, int side,
                                       const struct operation *operation)
{
    return difference_of(operation_is_wildcard(rank, operation) ? DIFFERENCE_WILDCARD
                                                                : DIFFERENCE_COMPLETION,
                         rank, side, operation, operation->rival, operation->result.time);
}

static bool data_differs(const struct step *one, const struct step *other)
{
    return !((one->flags | other->flags) & RECORDED_UNREAD) &&
           (one->bytes != other->bytes || one->hash != other->hash);
}

static bool gives_other_data(const struct operation *one, const struct operation *other)
{
    return data_differs(&one->start, &other->start) && !operation_is_excused(one);
}

static bool gets_other_data(const struct operation *one, const struct operation *other)
{
    return (!one->has_excused_input && !one->is_ignored && !other->is_ignored &&
            data_differs(&one->result, &other->result)) ||
           one->result.flags & ~other->result.flags & RECORDED_FAILED;
}

/* The next start, or result that depends on timing. NULL at the end. */
static const struct event *next_in_program(const struct rank *rank, size_t *position)
{
    while (*position < rank->events.count) {
        const struct event *event = &rank->events.items[(*position)++];
        const struct operation *operation = event_operation(rank, *event);
        if (!event->is_result || operation->is_reordered ||
            operation->result.flags & (RECORDED_BY_CHANCE | RECORDED_CANCELLED))
            return event;
    }
    return NULL;
}

/* Until something depends on timing, a rank with one thread starts the same operations in one
 * order. */
static void compare_programs(const struct search *search)
{
    const struct rank *const *ranks = search->ranks;
    size_t positions[2] = {0};
    for (const struct event *first, *second; !ranks[0]->has_threads && !ranks[1]->has_threads &&
                                             (first = next_in_program(ranks[0], &positions[0])) &&
                                             (second = next_in_program(ranks[1], &positions[1]));) {
        const struct operation *one = event_operation(ranks[0], *first);
        const struct operation *other = event_operation(ranks[1], *second);
        bool is_alike = one->kind == other->kind && one->object == other->object &&
                        one->peer == other->peer && one->tag == other->tag;
        if (first->is_result || second->is_result) {
            if (first->is_result != second->is_result || first->operation != second->operation ||
                one->is_reordered)
                return;
        } else if (!is_alike) {
            if (one->kind != RECORDED_PROBE && other->kind != RECORDED_PROBE && !one->probe &&
                !other->probe)
                offer(search->first, difference_of(DIFFERENCE_CALLS, ranks[0], 0, one, other,
                                                   MIN(one->start.time, other->start.time)));
            return;
        }
    }
}

static bool is_unpaired(const struct operation *operation)
{
    return !operation->partner && operation_takes_place(operation);
}

static const struct operation *first_unpaired(const struct rank *rank)
{
    VECTOR_EACH (operation, &rank->operations)
        if (is_unpaired(operation))
            return operation;
    return NULL;
}

static void compare_partners(const struct search *search, int side, const struct operation *one)
{
    const struct operation *other = one->partner;
    const struct rank *rank = search->ranks[side];
    struct difference *first = search->first;
    if (one->kind == RECORDED_COLLECTIVE && one->tag != other->tag)
        offer(first, difference_of(DIFFERENCE_CALLS, rank, side, one, other, one->start.time));
    else if (gives_other_data(one, other))
        offer(first, difference_of(DIFFERENCE_DATA, rank, side, one, other, one->start.time));
    if (!one->has_result)
        return;
    if (other->has_result && gets_other_data(one, other))
        offer(first, difference_of(DIFFERENCE_RESULT, rank, side, one, other, one->result.time));
    else if (!other->has_result && one->kind != RECORDED_SEND &&
             search->ranks[!side]->state == RECORD_INTERRUPTED)
        offer(first, difference_of(DIFFERENCE_END, rank, side, one, other, one->result.time));
}

static void compare_side(const struct search *search, int side)
{
    const struct rank *rank = search->ranks[side], *twin = search->ranks[!side];
    struct verdict *verdict = search->verdict;
    const struct operation *instead = first_unpaired(twin);
    enum difference_kind lack =
        instead || twin->state == RECORD_FINISHED ? DIFFERENCE_CALLS : DIFFERENCE_END;
    VECTOR_EACH (operation, &rank->operations) {
        /* A message that only one run has is first missed at its sender. */
        bool is_received = operation->kind == RECORDED_RECEIVE && operation->has_result;
        if (operation->partner)
            compare_partners(search, side, operation);
        else if (is_unpaired(operation))
            offer(search->first,
                  difference_of(lack, rank, side, operation, instead,
                                is_received ? operation->result.time : operation->start.time));
        if (operation->is_reordered && side == 0)
            offer(operation_is_wildcard(rank, operation) ? &verdict->wildcard
                                                         : &verdict->completion,
                  reordering_of(rank, side, operation));
    }
    if (rank->state == RECORD_FINISHED && twin->state == RECORD_INTERRUPTED)
        offer(search->first, difference_of(DIFFERENCE_END, rank, side, NULL, NULL, UINT32_MAX));
}

static bool is_same_step_of_loop(const struct rank *rank, const struct operation *one,
                                 const struct operation *other)
{
    return one->kind == other->kind && one->peer == other->peer &&
           strcmp(rank_site(rank, one->start.site), rank_site(rank, other->start.site)) == 0;
}

/* Sets `cause` or `suspect`, if the rank's order has changed since the operation's line last did
 * the same in both runs. */
static void find_cause(struct verdict *verdict, const struct rank *rank, int side,
                       const struct operation *differing)
{
    struct difference recent[2] = {0}; /* a wildcard, and a completion */
    unsigned harmless[2] = {0};
    bool has_given_since = false; /* the same data, after the last completion that changed places */
    /* A receive that was posted early differs only in its result. */
    uint32_t end = differing->kind == RECORDED_RECEIVE && differing->has_result
                       ? differing->result.position + 1
                       : differing->start.position;
    for (uint32_t position = 0; position < end; position++) {
        struct event event = rank->events.items[position];
        const struct operation *operation = event_operation(rank, event);
        if (event.is_result && operation->is_reordered) {
            offer(&recent[!operation_is_wildcard(rank, operation)],
                  reordering_of(rank, side, operation));
            has_given_since = false;
        }
        if (event.is_result || operation == differing || !operation->partner)
            continue;
        has_given_since |= operation->start.bytes > 0;
        for (int index = 0; index < 2 && is_same_step_of_loop(rank, operation, differing);
             index++) {
            harmless[index] += recent[index].kind != DIFFERENCE_NONE;
            recent[index].kind = DIFFERENCE_NONE;
        }
    }
    /* Which calls follow a message is the very thing that order decides. */
    bool is_other_call = !differing->partner;
    if (recent[0].kind && (is_other_call || harmless[0] < HARMLESS_WILDCARD_ROUNDS))
        verdict->cause = recent[0];
    else if (recent[1].kind && !has_given_since && !harmless[1])
        verdict->cause = recent[1];
    else
        verdict->suspect = recent[!recent[0].kind];
}

static bool are_in_one_collective(const struct difference *one, const struct difference *other)
{
    const struct operation *first = one->operations[0], *second = other->operations[0];
    return one->kind == other->kind && first && second && first->kind == RECORDED_COLLECTIVE &&
           first->match == second->match;
}

struct verdict runs_compare(const struct run runs[2])
{
    struct verdict verdict = {0};
    struct difference earliest = {0}, *firsts = exit_if_null(calloc(runs[0].size, sizeof *firsts));
    RUN_EACH_RANK (rank, &runs[0]) {
        struct search search = {
            {rank, &runs[1].ranks[rank->number]}, &firsts[rank->number], &verdict};
        compare_programs(&search);
        compare_side(&search, 0);
        compare_side(&search, 1);
        if (search.first->kind)
            offer(&earliest, *search.first);
    }
    /* The ranks of a collective reach it at different times. The lowest stands for them all. */
    verdict.first = earliest;
    for (int rank = runs[0].size - 1; rank >= 0; rank--) {
        if (are_in_one_collective(&earliest, &firsts[rank])) {
            verdict.first = firsts[rank];
            verdict.rank_count++;
        }
    }
    free(firsts);
    const struct difference *first = &verdict.first;
    int side = !first->operations[0];
    if (first->kind != DIFFERENCE_RESULT && first->operations[side])
        find_cause(&verdict, &runs[side].ranks[first->rank], side, first->operations[side]);
    return verdict;
}
