#include "state/races/collective_log.h"

#include "state/order/calls.h"
#include "state/transport/lock.h"

#include <sys/param.h>

struct collective_log collective_log;

static uint64_t groupless_sync_at;

void collective_log_start(void)
{
    if (collective_log.is_on)
        return;
    collective_log.is_on = true;
    collective_log.on_start();
}

static void add_step(const struct call *call, const struct peer_group *group, uint64_t key,
                     int flags)
{
    const struct collective *collective = call_as_collective(call);
    bool gives = call_gives_order(call), takes = call_takes_order(call);
    bool has_one_giver = collective && !gives && collective->root != group->self &&
                         collective->root >= 0 && collective->root < group->size;
    struct step *step =
        history_add_marker(STEP_LOGGED_COLLECTIVE,
                           has_one_giver ? peer_group_world_rank(group, collective->root) : -1);
    step->tag = flags & ((gives ? MEMBER_GIVES_ORDER : 0) | (takes ? MEMBER_TAKES_ORDER : 0) |
                         MEMBER_BLOCKS);
    step->message = key;
    step->peer_position = group->id;
}

void collective_log_add_blocking(const struct call *call, struct peer_group *group, uint64_t key)
{
    if (group->size == 1)
        return;
    group->unlogged_sync_at = peer_group_unlogged_sync_at(group);
    group->logs_collectives = true;
    add_step(call, group, key, MEMBER_GIVES_ORDER | MEMBER_TAKES_ORDER | MEMBER_BLOCKS);
    collective_log.thread = call->thread;
    collective_log.phase++;
}

void collective_log_add_start(const struct call *call, const struct peer_group *group, uint64_t key)
{
    const struct collective *collective = call_as_collective(call);
    if (group->size == 1)
        return;
    if (collective_log_admits_step())
        add_step(call, group, key, MEMBER_GIVES_ORDER);
    if (collective && collective->kind == COLLECTIVE_BARRIER)
        collective_log.barrier = key;
}

void collective_log_add_end(const struct call *call, const struct peer_group *group, uint64_t key)
{
    if (group->size == 1)
        return;
    if (collective_log_admits_step())
        add_step(call, group, key, MEMBER_TAKES_ORDER);
    if (collective_log.barrier == key) {
        collective_log.barrier = 0;
        collective_log.phase++;
    }
}

void collective_log_note_unlogged(void)
{
    peers_lock();
    groupless_sync_at = history.recorded + 1;
    peers_unlock();
}

struct unlogged_collectives collective_log_unlogged(int world_rank)
{
    struct unlogged_collectives latest = {
        .without = MAX(freed_groups.subset_unlogged_sync_at, groupless_sync_at)};
    uint64_t *of_all = world_rank >= 0 ? &latest.with : &latest.without;
    *of_all = MAX(*of_all, freed_groups.whole_job_unlogged_sync_at);
    for (const struct peer_group *group = peer_groups; group; group = group->hh.next) {
        bool has_rank = world_rank >= 0 && peer_group_member(group, world_rank) >= 0;
        uint64_t *slot = has_rank ? &latest.with : &latest.without;
        *slot = MAX(*slot, peer_group_unlogged_sync_at(group));
    }
    return latest;
}
