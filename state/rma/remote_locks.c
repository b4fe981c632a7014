#include "state/rma/remote_locks.h"

#include "state/transport/channel.h"

#include <utlist.h>

/* The targets whose locks this rank may have to announce. The flag is read without order_lock. */
static struct rma_target *unannounced;
static atomic_bool has_unannounced;

static void set_announcement(struct rma_target *target, enum announcement announcement)
{
    if (target->announcement == LOCK_UNANNOUNCED)
        DL_DELETE2(unannounced, target, prev_unannounced, next_unannounced);
    if (announcement == LOCK_UNANNOUNCED)
        DL_APPEND2(unannounced, target, prev_unannounced, next_unannounced);
    target->announcement = announcement;
    POKE(has_unannounced, unannounced != NULL);
}

void remote_locks_taken(struct rma_target *target)
{
    set_announcement(target, LOCK_UNANNOUNCED);
}

bool remote_locks_ended(struct rma_target *target)
{
    bool was_announced = target->announcement == LOCK_ANNOUNCED;
    set_announcement(target, LOCK_NOT_FOLLOWED);
    return was_announced;
}

static void broadcast(const struct rma_window *rma, struct window_message message)
{
    for (int rank = 0; rank < rma->window->size; rank++)
        if (rank != rma->window->rank)
            window_message_send(rma, rank, message);
}

/* Marks one lock as announced. */
static const struct rma_window *take_unannounced(struct window_message *message)
{
    struct rma_target *target = unannounced;
    if (!target)
        return NULL;
    set_announcement(target, LOCK_ANNOUNCED);
    message->target = target->rank;
    message->epoch = target->epoch;
    return target->window;
}

bool remote_locks_announce(void)
{
    if (!PEEK(has_unannounced))
        return false;
    /* Otherwise another thread's message that the lock is free could overtake ours. */
    peers_lock();
    for (;;) {
        struct window_message message = {.kind = WINDOW_LOCK_HELD};
        lock_acquire(&order_lock);
        const struct rma_window *rma = take_unannounced(&message);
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
