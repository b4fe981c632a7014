#include "state/rma/remote_locks.h"

#include "state/transport/channel.h"

atomic_int unannounced_lock_count;

static void broadcast(const struct rma_window *rma, struct window_message message)
{
    for (int rank = 0; rank < rma->window->size; rank++)
        if (rank != rma->window->rank)
            window_message_send(rma, rank, message);
}

/* Marks one lock as announced. */
static const struct rma_window *take_unannounced(struct window_message *message)
{
    for (struct rma_window *rma = rma_windows; rma; rma = rma->next) {
        for (struct rma_target *target = rma->lock_count ? rma->known_targets : NULL; target;
             target = target->next) {
            if (target->announcement == LOCK_UNANNOUNCED) {
                target->announcement = LOCK_ANNOUNCED;
                message->target = target->rank;
                message->epoch = target->epoch;
                return rma;
            }
        }
    }
    return NULL;
}

bool remote_locks_announce(void)
{
    if (unannounced_lock_count == 0)
        return false;
    /* Otherwise another thread's message that the lock is free could overtake ours. */
    peers_lock();
    for (;;) {
        struct window_message message = {.kind = WINDOW_LOCK_HELD};
        lock_acquire(&order_lock);
        const struct rma_window *rma = take_unannounced(&message);
        unannounced_lock_count = rma ? unannounced_lock_count - 1 : 0;
        lock_release(&order_lock);
        if (!rma)
            break;
        broadcast(rma, message);
    }
    peers_unlock();
    return true;
}

void remote_locks_announce_freed(const struct rma_window *rma, int target)
{
    broadcast(rma, (struct window_message){.kind = WINDOW_LOCK_FREED, .target = target});
}

void remote_locks_receive(struct rma_window *rma, const struct window_message *message)
{
    __auto_type locks = &rma->remote_locks;
    for (size_t i = locks->count; i-- > 0;)
        if (locks->items[i].holder == message->sender && locks->items[i].target == message->target)
            locks->items[i] = locks->items[--locks->count];
    /* A lock that there is no memory for is only missing from deadlock proofs. */
    if (message->kind == WINDOW_LOCK_HELD)
        (void)VECTOR_PUSH(locks,
                          (struct remote_lock){message->sender, message->target, message->epoch});
}
