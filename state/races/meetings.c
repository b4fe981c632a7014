#include "state/races/meetings.h"

#include "state/order/calls.h"
#include "state/transport/lock.h"

#include <sys/param.h>

struct meetings meetings;

static uint64_t met_without_group_at;

void meetings_start_logging(void)
{
    if (meetings.are_logged)
        return;
    meetings.are_logged = true;
    meetings.on_logging();
}

static void add_step(const struct call *call, const struct peer_group *group, uint64_t key,
                     int flags)
{
    const struct collective *collective = call_as_collective(call);
    bool gives = call_gives_order(call), takes = call_takes_order(call);
    bool has_one_giver = collective && !gives && collective->root != group->self &&
                         collective->root >= 0 && collective->root < group->size;
    struct step *step = history_add_marker(
        STEP_MEETING, has_one_giver ? peer_group_world_rank(group, collective->root) : -1);
    step->tag =
        flags & ((gives ? MEETING_GIVES : 0) | (takes ? MEETING_TAKES : 0) | MEETING_BLOCKS);
    step->message = key;
    step->peer_position = group->id;
}

void meetings_note_blocking(const struct call *call, struct peer_group *group, uint64_t key)
{
    if (group->size == 1)
        return;
    group->met_unlogged_at = peer_group_met_unlogged_at(group);
    group->logs_meetings = true;
    add_step(call, group, key, MEETING_GIVES | MEETING_TAKES | MEETING_BLOCKS);
    meetings.thread = call->thread;
    meetings.phase++;
}

void meetings_note_start(const struct call *call, const struct peer_group *group, uint64_t key)
{
    const struct collective *collective = call_as_collective(call);
    if (group->size == 1)
        return;
    if (meetings_admit_step())
        add_step(call, group, key, MEETING_GIVES);
    if (collective && collective->kind == COLLECTIVE_BARRIER)
        meetings.barrier = key;
}

void meetings_note_end(const struct call *call, const struct peer_group *group, uint64_t key)
{
    if (group->size == 1)
        return;
    if (meetings_admit_step())
        add_step(call, group, key, MEETING_TAKES);
    if (meetings.barrier == key) {
        meetings.barrier = 0;
        meetings.phase++;
    }
}

void meetings_note_unlogged(void)
{
    peers_lock();
    met_without_group_at = history.recorded + 1;
    peers_unlock();
}

struct unlogged_meetings meetings_unlogged(int world_rank)
{
    struct unlogged_meetings latest = {
        .without = MAX(freed_groups.part_met_unlogged_at, met_without_group_at)};
    uint64_t *of_all = world_rank >= 0 ? &latest.with : &latest.without;
    *of_all = MAX(*of_all, freed_groups.all_met_unlogged_at);
    for (const struct peer_group *group = peer_groups; group; group = group->hh.next) {
        bool has_rank = world_rank >= 0 && peer_group_member(group, world_rank) >= 0;
        uint64_t *slot = has_rank ? &latest.with : &latest.without;
        *slot = MAX(*slot, peer_group_met_unlogged_at(group));
    }
    return latest;
}
