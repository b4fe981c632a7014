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

struct replay {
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

static void add_meeting(struct replay *replay, struct member *first, const struct member *end)
{
    uint32_t givers = 0;
    bool is_unread = false, has_excused_input = false;
    for (struct member *member = first; member < end; member++) {
        member->operation->meeting = replay->meetings.count;
        givers += gives_input(member->operation);
        is_unread |= member->operation->start.flags & RECORDED_UNREAD;
        has_excused_input |= operation_is_excused(member->operation);
    }
    uint32_t wanted = first->operation->kind == RECORDED_COLLECTIVE ? first->operation->peer : 1;
    for (struct member *member = first; member < end; member++) {
        member->operation->has_unknown_input = is_unread || givers < wanted;
        member->operation->has_excused_input = has_excused_input;
    }
    MUST_PUSH(&replay->meetings, (struct meeting){.missing = givers});
}

static void find_meetings(struct replay *replay, const struct run *run)
{
    member_list list = series_list(run, meeting_key);
    MUST_PUSH(&replay->meetings, (struct meeting){0});
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        while (end < list.count && list.items[end].key == list.items[first].key)
            end++;
        add_meeting(replay, list.items + first, list.items + end);
    }
    VECTOR_FREE(&list);
}

static void release(struct replay *replay, struct meeting *meeting)
{
    meeting->missing = 0;
    for (struct player *player; (player = meeting->waiting); replay->ready = player) {
        meeting->waiting = player->next;
        player->awaited = NULL;
        player->next = replay->ready;
    }
}

static void play(struct replay *replay, struct player *player)
{
    for (; player->next_event < player->rank->events.count; player->next_event++) {
        struct event event = player->rank->events.items[player->next_event];
        struct operation *operation = event_operation(player->rank, event);
        struct meeting *meeting = &replay->meetings.items[operation->meeting];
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
                release(replay, meeting);
        }
    }
}

/* A collective need not have made the ranks wait, so all may be stuck here. False if none is. */
static bool release_earliest(struct replay *replay, struct player *players, int count)
{
    const struct player *earliest = NULL;
    for (const struct player *player = players; player < players + count; player++)
        if (player->awaited && (!earliest || player->time < earliest->time))
            earliest = player;
    if (earliest)
        release(replay, earliest->awaited);
    return earliest;
}

void run_find_times(struct run *run)
{
    struct replay replay = {0};
    find_meetings(&replay, run);
    struct player *players = exit_if_null(calloc(run->size, sizeof *players));
    RUN_EACH_RANK (rank, run) {
        players[rank->number] = (struct player){rank, .next = replay.ready};
        replay.ready = &players[rank->number];
    }
    while (replay.ready || release_earliest(&replay, players, run->size)) {
        struct player *player = replay.ready;
        replay.ready = player->next;
        play(&replay, player);
    }
    free(players);
    VECTOR_FREE(&replay.meetings);
}
