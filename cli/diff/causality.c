/* Gives each step a Lamport time, by running the ranks' events again. A receive's result waits for
 * its send's start, and a collective's results wait for all its starts. */
#include "base/hash_mix.h"
#include "base/options.h"
#include "cli/diff/pairing.h"
#include "cli/diff/series.h"

#include <sys/param.h>

struct player {
    struct rank *rank;
    size_t next_event;
    uint32_t time;
    struct meeting *awaited;
    struct player *next; /* among those that are ready, or that wait for one meeting */
};

/* A message or a collective. */
struct meeting {
    uint32_t missing, time;
    struct player *waiting;
};

struct simulation {
    VECTOR(struct meeting) meetings; /* the first stands for none */
    struct player *ready;
};

static uint64_t meeting_key(const struct rank *rank, const struct operation *operation)
{
    if (operation->kind == RECORDED_COLLECTIVE)
        return hash_pair(RECORDED_COLLECTIVE, operation->object);
    return operation->kind <= RECORDED_RECEIVE && operation_takes_place(operation)
               ? series_of_message(rank, operation)
               : 0;
}

static bool gives_input(const struct operation *operation)
{
    return operation->meeting && operation->kind != RECORDED_RECEIVE;
}

static void add_meeting(struct simulation *simulation, struct member *first,
                        const struct member *end)
{
    uint32_t givers = 0;
    bool is_unread = false, has_excused_input = false;
    for (struct member *member = first; member < end; member++) {
        member->operation->meeting = simulation->meetings.count;
        givers += gives_input(member->operation);
        is_unread |= member->operation->start.flags & RECORDED_UNREAD;
        has_excused_input |= operation_is_excused(member->operation);
    }
    uint32_t wanted = first->operation->kind == RECORDED_COLLECTIVE ? first->operation->peer : 1;
    for (struct member *member = first; member < end; member++) {
        member->operation->has_unknown_input = is_unread || givers < wanted;
        member->operation->has_excused_input = has_excused_input;
    }
    MUST_PUSH(&simulation->meetings, (struct meeting){.missing = givers});
}

static void find_meetings(struct simulation *simulation, const struct run *run)
{
    member_list list = series_list(run, meeting_key);
    MUST_PUSH(&simulation->meetings, (struct meeting){0});
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        while (end < list.count && list.items[end].key == list.items[first].key)
            end++;
        add_meeting(simulation, list.items + first, list.items + end);
    }
    VECTOR_FREE(&list);
}

static void release(struct simulation *simulation, struct meeting *meeting)
{
    meeting->missing = 0;
    for (struct player *player; (player = meeting->waiting); simulation->ready = player) {
        meeting->waiting = player->next;
        player->awaited = NULL;
        player->next = simulation->ready;
    }
}

static void play(struct simulation *simulation, struct player *player)
{
    for (; player->next_event < player->rank->events.count; player->next_event++) {
        struct event event = player->rank->events.items[player->next_event];
        struct operation *operation = event_operation(player->rank, event);
        struct meeting *meeting = &simulation->meetings.items[operation->meeting];
        if (event.is_result && meeting->missing) {
            player->awaited = meeting;
            player->next = meeting->waiting;
            meeting->waiting = player;
            return;
        }
        if (event.is_result) {
            operation->result.time = player->time = MAX(player->time, meeting->time) + 1;
            continue;
        }
        operation->start.time = ++player->time;
        if (gives_input(operation)) {
            meeting->time = MAX(meeting->time, player->time);
            if (meeting->missing && --meeting->missing == 0)
                release(simulation, meeting);
        }
    }
}

/* A collective need not have made the ranks wait, so all may be stuck here. False if none is. */
static bool release_earliest(struct simulation *simulation, struct player *players, int count)
{
    const struct player *earliest = NULL;
    for (const struct player *player = players; player < players + count; player++)
        if (player->awaited && (!earliest || player->time < earliest->time))
            earliest = player;
    if (earliest)
        release(simulation, earliest->awaited);
    return earliest;
}

void run_find_times(struct run *run)
{
    struct simulation simulation = {0};
    find_meetings(&simulation, run);
    struct player *players = exit_if_null(calloc(run->size, sizeof *players));
    RUN_EACH_RANK (rank, run) {
        players[rank->number] = (struct player){rank, .next = simulation.ready};
        simulation.ready = &players[rank->number];
    }
    do {
        for (struct player *player; (player = simulation.ready); play(&simulation, player))
            simulation.ready = player->next;
    } while (release_earliest(&simulation, players, run->size));
    free(players);
    VECTOR_FREE(&simulation.meetings);
}
