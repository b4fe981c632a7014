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
    struct rma_target *target = rma_target(rma, rank);
    if (!target || target->epoch != EPOCH_NONE)
        return;
    bool is_nocheck = sync->assertion & MPI_MODE_NOCHECK;
    target->epoch = epoch_wanted(sync);
    if (!is_nocheck)
        sync_objects_lock_taken(rma, rank, target->epoch);
    if (target->has_lock)
        record_release(&target->lock);
    target->lock = record_begin(rma, RECORD_LOCK, &sync->call);
    target->lock.epoch = target->epoch;
    target->lock.is_nocheck = is_nocheck;
    target->has_lock = true;
    if (rank != ALL_TARGETS)
        rma_target_activate(target);
    if (remote_locks_follow(rma, sync->assertion))
        remote_locks_taken(target);
    rma->fence_is_open = false;
    rma->lock_count++;
}

void locks_release(struct rma_window *rma, int rank)
{
    const struct access_record *lock = rma_window_lock(rma, rank);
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

/* True if other ranks were told of the lock. */
static bool end_epoch(struct rma_target *locked)
{
    if (!locked->lock.is_nocheck)
        sync_objects_lock_ended(locked->window, locked->rank, locked->epoch);
    locked->epoch = EPOCH_NONE;
    locked->window->lock_count--;
    return remote_locks_ended(locked);
}

bool locks_close(struct call *call, struct rma_window *rma, int rank)
{
    const struct access_record *lock = rma_window_lock(rma, rank);
    if (!lock)
        return false;
    /* Without a new event, a lock under which nothing happened is still seen as such. */
    uint64_t now = lock->issued == order_process.now ? lock->issued : order_event(&order_process);
    struct rma_target *locked = rma->targets[rank];
    accesses_complete(call, rma, rank, COMPLETE_AT_TARGET, now);
    locks_release(rma, rank);
    if (rank == ALL_TARGETS) {
        for (struct rma_target *target = rma->sharing_targets; target;
             target = target->next_sharing) {
            target->shares_lock = false;
            if (target->has_lock && !epoch_is_passive(target->epoch))
                retire_lock(target, now);
        }
        rma->sharing_targets = NULL;
        record_release(lock);
        locked->has_lock = false;
    } else {
        retire_lock(locked, now);
    }
    return end_epoch(locked);
}

void locks_forget(struct rma_window *rma)
{
    for (struct rma_target *target = rma->known_targets; target; target = target->next)
        if (epoch_is_passive(target->epoch))
            end_epoch(target);
}
