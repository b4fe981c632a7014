/* Gives each step a Lamport time, by running the ranks' events again. A receive's result waits for
 * its send's start, and a collective's results wait for all its starts. */
#include "base/hash_mix.h"
#include "base/options.h"
#include "cli/diff/pairing.h"
#include "cli/diff/series.h"

#include <sys/param.h>

/* How far a rank has got through its events. */
struct cursor {
    struct rank *rank;
    size_t next_event;
    uint32_t time;
    struct match *awaited;
    struct cursor *next; /* among those that are ready, or that wait for one match */
};

/* The operations that make up one message or one collective. */
struct match {
    uint32_t missing, time;
    struct cursor *waiting;
};

struct simulation {
    VECTOR(struct match) matches; /* the first stands for none */
    struct cursor *ready;
};

static uint64_t match_key(const struct rank *rank, const struct operation *operation)
{
    if (operation->kind == RECORDED_COLLECTIVE)
        return hash_pair(RECORDED_COLLECTIVE, operation->object);
    return operation->kind <= RECORDED_RECEIVE && operation_takes_place(operation)
               ? series_of_message(rank, operation)
               : 0;
}

static bool gives_input(const struct operation *operation)
{
    return operation->match && operation->kind != RECORDED_RECEIVE;
}

static void add_match(struct simulation *simulation, struct member *first, const struct member *end)
{
    uint32_t givers = 0;
    bool is_unread = false, has_excused_input = false;
    for (struct member *member = first; member < end; member++) {
        member->operation->match = simulation->matches.count;
        givers += gives_input(member->operation);
        is_unread |= member->operation->start.flags & RECORDED_UNREAD;
        has_excused_input |= operation_is_excused(member->operation);
    }
    uint32_t wanted = first->operation->kind == RECORDED_COLLECTIVE ? first->operation->peer : 1;
    for (struct member *member = first; member < end; member++) {
        member->operation->has_unknown_input = is_unread || givers < wanted;
        member->operation->has_excused_input = has_excused_input;
    }
    MUST_PUSH(&simulation->matches, (struct match){.missing = givers});
}

static void find_matches(struct simulation *simulation, const struct run *run)
{
    member_list list = series_list(run, match_key);
    MUST_PUSH(&simulation->matches, (struct match){0});
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        while (end < list.count && list.items[end].key == list.items[first].key)
            end++;
        add_match(simulation, list.items + first, list.items + end);
    }
    VECTOR_FREE(&list);
}

static void release(struct simulation *simulation, struct match *match)
{
    match->missing = 0;
    for (struct cursor *cursor; (cursor = match->waiting); simulation->ready = cursor) {
        match->waiting = cursor->next;
        cursor->awaited = NULL;
        cursor->next = simulation->ready;
    }
}

static void advance(struct simulation *simulation, struct cursor *cursor)
{
    for (; cursor->next_event < cursor->rank->events.count; cursor->next_event++) {
        struct event event = cursor->rank->events.items[cursor->next_event];
        struct operation *operation = event_operation(cursor->rank, event);
        struct match *match = &simulation->matches.items[operation->match];
        if (event.is_result && match->missing) {
            cursor->awaited = match;
            cursor->next = match->waiting;
            match->waiting = cursor;
            return;
        }
        if (event.is_result) {
            operation->result.time = cursor->time = MAX(cursor->time, match->time) + 1;
            continue;
        }
        operation->start.time = ++cursor->time;
        if (gives_input(operation)) {
            match->time = MAX(match->time, cursor->time);
            if (match->missing && --match->missing == 0)
                release(simulation, match);
        }
    }
}

/* A collective need not have made the ranks wait, so all may be stuck here. False if none is. */
static bool release_earliest(struct simulation *simulation, struct cursor *cursors, int count)
{
    const struct cursor *earliest = NULL;
    for (const struct cursor *cursor = cursors; cursor < cursors + count; cursor++)
        if (cursor->awaited && (!earliest || cursor->time < earliest->time))
            earliest = cursor;
    if (earliest)
        release(simulation, earliest->awaited);
    return earliest;
}

void run_find_times(struct run *run)
{
    struct simulation simulation = {0};
    find_matches(&simulation, run);
    struct cursor *cursors = exit_if_null(calloc(run->size, sizeof *cursors));
    RUN_EACH_RANK (rank, run) {
        cursors[rank->number] = (struct cursor){rank, .next = simulation.ready};
        simulation.ready = &cursors[rank->number];
    }
    do {
        for (struct cursor *cursor; (cursor = simulation.ready); advance(&simulation, cursor))
            simulation.ready = cursor->next;
    } while (release_earliest(&simulation, cursors, run->size));
    free(cursors);
    VECTOR_FREE(&simulation.matches);
}
