#include "state/rma/foreign_locks.h"

#include "state/transport/channel.h"
#include "state/transport/wait.h"

#include <stdlib.h>

atomic_int unannounced_lock_count;

static void broadcast(const struct rma_window *rma, struct notice notice)
{
    for (int rank = 0; rank < rma->window->size; rank++)
        if (rank != rma->window->rank)
            notice_send(rma, rank, notice);
}

/* Marks one lock as announced. */
static const struct rma_window *take_unannounced(struct notice *notice)
{
    for (struct rma_window *rma = rma_windows; rma; rma = rma->next) {
        if (rma->lock_all_news == LOCK_UNANNOUNCED) {
            rma->lock_all_news = LOCK_ANNOUNCED;
            notice->target = ALL_TARGETS;
            notice->epoch = EPOCH_SHARED;
            return rma;
        }
        for (struct rma_target *target = rma->lock_count ? rma->known_targets : NULL; target;
             target = target->next) {
            if (target->lock_news == LOCK_UNANNOUNCED) {
                target->lock_news = LOCK_ANNOUNCED;
                notice->target = target->rank;
                notice->epoch = target->epoch;
                return rma;
            }
        }
    }
    return NULL;
}

bool foreign_locks_announce(void)
{
    if (unannounced_lock_count == 0)
        return false;
    /* This keeps another thread's word that the lock is free from overtaking ours. */
    peers_lock();
    for (;;) {
        struct notice notice = {.kind = NOTICE_LOCK_HELD};
        lock_acquire(&rma_lock);
        const struct rma_window *rma = take_unannounced(&notice);
        unannounced_lock_count = rma ? unannounced_lock_count - 1 : 0;
        lock_release(&rma_lock);
        if (!rma)
            break;
        broadcast(rma, notice);
    }
    peers_unlock();
    return true;
}

void foreign_locks_announce_freed(const struct rma_window *rma, int target)
{
    broadcast(rma, (struct notice){.kind = NOTICE_LOCK_FREED, .target = target});
}

void foreign_locks_take_notice(struct rma_window *rma, const struct notice *notice)
{
    struct foreign_lock **link = &rma->foreign_locks;
    while (*link && ((*link)->holder != notice->sender || (*link)->target != notice->target))
        link = &(*link)->next;
    struct foreign_lock *lock = *link;
    if (lock) {
        *link = lock->next;
        free(lock);
    }
    if (notice->kind == NOTICE_LOCK_HELD && (lock = malloc(sizeof *lock))) {
        *lock = (struct foreign_lock){notice->sender, notice->target, notice->epoch, *link};
        *link = lock;
    }
}

struct lock_wait {
    struct wait wait;
    const struct rma_window *rma;
    int target;
    enum epoch epoch;
};

/* Counts the conflicting locks, and adds their holders to `needs` unless that is NULL. */
static int find_holders(const struct lock_wait *wanted, struct wait_edges *wait_edges)
{
    int count = 0;
    lock_acquire(&rma_lock);
    for (const struct foreign_lock *lock = wanted->rma->foreign_locks; lock; lock = lock->next) {
        bool is_same = lock->target == wanted->target || lock->target == ALL_TARGETS ||
                       wanted->target == ALL_TARGETS;
        if (!is_same || (lock->epoch != EPOCH_EXCLUSIVE && wanted->epoch != EPOCH_EXCLUSIVE))
            continue;
        count++;
        if (wait_edges)
            wait_edges_add_rank(wait_edges, rma_window_world_rank(wanted->rma, lock->holder),
                                "to release its lock on the window");
    }
    lock_release(&rma_lock);
    return count;
}

static bool is_free(struct wait *wait)
{
    return find_holders((struct lock_wait *)wait, NULL) == 0;
}

static void list_holders(struct wait *wait, struct wait_edges *wait_edges)
{
    find_holders((struct lock_wait *)wait, wait_edges);
}

void foreign_locks_await(struct call *call, const struct rma_window *rma, int target,
                         enum epoch epoch)
{
    struct lock_wait wanted = {
        {.call = call, .is_over = is_free, .list_wait_edges = list_holders}, rma, target, epoch};
    if (!is_free(&wanted.wait))
        wait_run(&wanted.wait);
}
