/* Lock and unlock. */
#include "checks/wait.h"
#include "interpose/windows/steps.h"
#include "state/rma/order/sync_objects.h"
#include "state/rma/records/pending.h"
#include "state/rma/remote_locks.h"
#include "state/transport/channel.h"

static enum epoch epoch_wanted(const struct window_sync *sync)
{
    return sync->kind == SYNC_LOCK && sync->lock_type == MPI_LOCK_EXCLUSIVE ? EPOCH_EXCLUSIVE
                                                                            : EPOCH_SHARED;
}

struct lock_wait {
    struct wait wait;
    const struct rma_window *rma;
    int target;
    enum epoch epoch;
};

/* Counts the conflicting locks, and adds their holders to `edges` unless that is NULL. */
static int find_holders(const struct lock_wait *wanted, struct wait_edges *edges)
{
    int count = 0;
    lock_acquire(&order_lock);
    VECTOR_EACH (lock, &wanted->rma->remote_locks) {
        bool is_same = lock->target == wanted->target || lock->target == ALL_TARGETS ||
                       wanted->target == ALL_TARGETS;
        if (!is_same || (lock->epoch != EPOCH_EXCLUSIVE && wanted->epoch != EPOCH_EXCLUSIVE))
            continue;
        count++;
        if (edges)
            wait_edges_add_rank(edges, rma_window_world_rank(wanted->rma, lock->holder),
                                "to release its lock on the window");
    }
    lock_release(&order_lock);
    return count;
}

static bool is_free(struct wait *wait)
{
    return find_holders((struct lock_wait *)wait, NULL) == 0;
}

static void list_holders(struct wait *wait, struct wait_edges *edges)
{
    find_holders((struct lock_wait *)wait, edges);
}

void locks_await(struct window_sync *sync, struct rma_window *rma, int rank)
{
    if (!remote_locks_follow(rma, sync->assertion))
        return;
    if (remote_locks_announce())
        channel_poll();
    struct lock_wait wanted = {
        {.call = &sync->call, .is_over = is_free, .list_wait_edges = list_holders},
        rma,
        rank,
        epoch_wanted(sync)};
    if (!is_free(&wanted.wait))
        wait_run(&wanted.wait);
}

void locks_open(struct window_sync *sync, struct rma_window *rma, int rank)
{
    struct rma_target *target = rank == ALL_TARGETS ? NULL : rma_target(rma, rank);
    if (rank == ALL_TARGETS ? rma->lock_all_at != NULL : !target || target->epoch != EPOCH_NONE)
        return;
    enum epoch epoch = epoch_wanted(sync);
    bool is_nocheck = sync->assertion & MPI_MODE_NOCHECK;
    if (!is_nocheck)
        sync_objects_lock_taken(rma, rank, epoch);
    struct access_record lock = record_begin(rma, RECORD_LOCK, &sync->call);
    lock.epoch = epoch;
    lock.is_nocheck = is_nocheck;
    enum announcement announcement = LOCK_NOT_FOLLOWED;
    if (remote_locks_follow(rma, sync->assertion)) {
        announcement = LOCK_UNANNOUNCED;
        unannounced_lock_count++;
    }

    rma->fence_is_open = false;
    if (target) {
        if (target->has_lock)
            record_release(&target->lock);
        target->lock = lock;
        target->has_lock = true;
        target->epoch = epoch;
        target->announcement = announcement;
        rma->lock_count++;
    } else {
        rma->lock_all = lock;
        rma->lock_all_at = lock.stack;

        rma->lock_all_announcement = announcement;
    }
}

/* The lock that the call would release, or NULL. */
static const struct access_record *held_lock(const struct rma_window *rma, int rank)
{
    if (rank == ALL_TARGETS)
        return rma->lock_all_at ? &rma->lock_all : NULL;
    const struct rma_target *target = rma->targets[rank];
    return target && epoch_is_passive(target->epoch) ? &target->lock : NULL;
}

void locks_release(struct rma_window *rma, int rank)
{
    const struct access_record *lock = held_lock(rma, rank);
    if (!lock || lock->is_nocheck)
        return;
    /* No other rank can tell whether a lock under which nothing happened came before its own. */
    bool covers_self = rank == ALL_TARGETS || rank == rma->window->rank ||
                       rma->window->flavor == MPI_WIN_FLAVOR_SHARED;
    if (lock->issued == order_process.now && (rma->is_watched || !covers_self))
        return;
    sync_objects_lock_released(rma, rank, lock->epoch);
}

static void retire_lock(struct rma_target *target, uint64_t now)
{
    target->lock.done = now;
    target->has_lock = false;
    rma_history_add(target, &target->lock);
}

static bool withdraw(enum announcement *announcement)
{
    bool was_announced = *announcement == LOCK_ANNOUNCED;
    if (*announcement == LOCK_UNANNOUNCED)
        unannounced_lock_count--;
    *announcement = LOCK_NOT_FOLLOWED;
    return was_announced;
}

bool locks_close(struct call *call, struct rma_window *rma, int rank)
{
    const struct access_record *lock = held_lock(rma, rank);
    if (!lock)
        return false;
    /* Without a new event, a lock under which nothing happened is still seen as such. */
    uint64_t now = lock->issued == order_process.now ? lock->issued : order_event(&order_process);
    struct rma_target *target = rank == ALL_TARGETS ? NULL : rma->targets[rank];
    if (target)
        accesses_complete(call, target, COMPLETE_AT_TARGET, now);
    else
        accesses_complete_all(call, rma, COMPLETE_AT_TARGET, now);
    locks_release(rma, rank);

    if (target) {
        retire_lock(target, now);
        target->epoch = EPOCH_NONE;
        rma->lock_count--;
        return withdraw(&target->announcement);
    }
    for (target = rma->known_targets; target; target = target->next)
        if (target->has_lock && target->epoch == EPOCH_NONE)
            retire_lock(target, now);
    record_release(&rma->lock_all);
    rma->lock_all.clock = NULL;
    rma->lock_all_at = NULL;
    return withdraw(&rma->lock_all_announcement);
}
