#include "checks/rma/locks.h"

#include "checks/rma/accesses.h"
#include "state/rma/foreign_locks.h"
#include "state/rma/order/signals.h"
#include "state/rma/records/history.h"
#include "state/rma/records/pending.h"
#include "state/transport/channel.h"

static enum epoch epoch_wanted(const struct window_sync *sync)
{
    return sync->kind == SYNC_LOCK && sync->lock_type == MPI_LOCK_EXCLUSIVE ? EPOCH_EXCLUSIVE
                                                                            : EPOCH_SHARED;
}

void locks_await(struct window_sync *sync, struct rma_window *rma, int rank)
{
    if (!foreign_locks_follow(rma, sync->assertion))
        return;
    if (foreign_locks_announce())
        channel_poll();
    foreign_locks_await(&sync->call, rma, rank, epoch_wanted(sync));
}

void locks_open(struct window_sync *sync, struct rma_window *rma, int rank)
{
    struct rma_target *target = rank == ALL_TARGETS ? NULL : rma_target(rma, rank);
    if (rank == ALL_TARGETS ? rma->lock_all_at != NULL : !target || target->epoch != EPOCH_NONE)
        return;
    enum epoch epoch = epoch_wanted(sync);
    bool is_nocheck = sync->assertion & MPI_MODE_NOCHECK;
    if (!is_nocheck)
        signal_lock_taken(rma, rank, epoch);
    struct access_record section = record_begin(rma, RECORD_LOCK, &sync->call);
    section.epoch = epoch;
    section.is_nocheck = is_nocheck;
    enum lock_news news = LOCK_NOT_FOLLOWED;
    if (foreign_locks_follow(rma, sync->assertion)) {
        news = LOCK_UNANNOUNCED;
        unannounced_lock_count++;
    }

    rma->fence_is_open = false;
    if (target) {
        if (target->has_section)
            record_release(&target->section);
        target->section = section;
        target->has_section = true;
        target->epoch = epoch;
        target->lock_news = news;
        rma->lock_count++;
    } else {
        rma->lock_all_record = section;
        rma->lock_all_at = section.stack;
        rma->lock_all_is_nocheck = is_nocheck;
        rma->lock_all_news = news;
    }
}

/* The lock that the call would release, or NULL. */
static const struct access_record *held_section(const struct rma_window *rma, int rank)
{
    if (rank == ALL_TARGETS)
        return rma->lock_all_at ? &rma->lock_all_record : NULL;
    const struct rma_target *target = rma->targets[rank];
    return target && epoch_is_passive(target->epoch) ? &target->section : NULL;
}

void locks_hand_over(struct rma_window *rma, int rank)
{
    const struct access_record *section = held_section(rma, rank);
    if (!section || section->is_nocheck)
        return;
    /* No other rank can tell whether a lock under which nothing happened came before its own. */
    bool covers_self = rank == ALL_TARGETS || rank == rma->window->rank ||
                       rma->window->flavor == MPI_WIN_FLAVOR_SHARED;
    if (section->issued == timeline.now && (rma->is_watched || !covers_self))
        return;
    signal_lock_released(rma, rank, section->epoch);
}

static void end_section(struct rma_target *target, uint64_t now)
{
    target->section.done = now;
    target->has_section = false;
    rma_history_add(target, &target->section);
}

static bool withdraw(enum lock_news *news)
{
    bool was_announced = *news == LOCK_ANNOUNCED;
    if (*news == LOCK_UNANNOUNCED)
        unannounced_lock_count--;
    *news = LOCK_NOT_FOLLOWED;
    return was_announced;
}

bool locks_close(struct call *call, struct rma_window *rma, int rank)
{
    const struct access_record *section = held_section(rma, rank);
    if (!section)
        return false;
    /* Without a tick, a lock under which nothing happened is still seen as such. */
    uint64_t now = section->issued == timeline.now ? timeline.now : timeline_tick();
    struct rma_target *target = rank == ALL_TARGETS ? NULL : rma->targets[rank];
    if (target)
        accesses_complete(call, target, COMPLETE_AT_TARGET, now);
    else
        accesses_complete_all(call, rma, COMPLETE_AT_TARGET, now);
    locks_hand_over(rma, rank);

    if (target) {
        end_section(target, now);
        target->epoch = EPOCH_NONE;
        rma->lock_count--;
        return withdraw(&target->lock_news);
    }
    for (target = rma->known_targets; target; target = target->next)
        if (target->has_section && target->epoch == EPOCH_NONE)
            end_section(target, now);
    record_release(&rma->lock_all_record);
    rma->lock_all_record.view = NULL;
    rma->lock_all_at = NULL;
    return withdraw(&rma->lock_all_news);
}
