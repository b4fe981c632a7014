#include "state/rma/order/sync_objects.h"

#include "state/order/calls.h"
#include "state/rma/order/shared_memory.h"
#include "state/rma/order/unseen.h"

enum { WORD_SHIFT = 3 };

static void release(const struct rma_window *rma, enum sync_object_kind kind, int target,
                    int64_t word)
{
    if (rma->group)
        possible_release(sync_object_of(rma->id, kind, target, word));
}

static void acquire(const struct rma_window *rma, enum sync_object_kind kind, int target,
                    int64_t word)
{
    if (rma->group)
        possible_acquire(sync_object_of(rma->id, kind, target, word));
}

void sync_objects_write_starts(const struct rma_window *rma, int target, int64_t low, int64_t high,
                               bool is_atomic)
{
    if (high - low <= FLAG_MAX_BYTES) {
        for (int64_t word = low >> WORD_SHIFT; word <= (high - 1) >> WORD_SHIFT; word++)
            release(rma, SYNC_OBJECT_WORD, target, word);
        release(rma, SYNC_OBJECT_ANY_WORD, target, 0);
        unseen_note_small_write(rma);
    } else if (is_atomic) {
        release(rma, SYNC_OBJECT_BULK, target, 0);
    }
}

void sync_objects_value_seen(const struct rma_window *rma, int target, int64_t low, int64_t high)
{
    has_heard_from_others |= rma->group != NULL;
    if (high - low <= FLAG_MAX_BYTES) {
        for (int64_t word = low >> WORD_SHIFT; word <= (high - 1) >> WORD_SHIFT; word++)
            acquire(rma, SYNC_OBJECT_WORD, target, word);
    } else {
        acquire(rma, SYNC_OBJECT_ANY_WORD, target, 0);
        acquire(rma, SYNC_OBJECT_POLLED, target, 0);
    }
    acquire(rma, SYNC_OBJECT_BULK, target, 0);
}

/* In a shared window any rank may store to any other's part. */
static int storer(const struct rma_window *rma, int target)
{
    return rma->window->flavor == MPI_WIN_FLAVOR_SHARED ? 0 : target;
}

void sync_objects_flag_read(const struct rma_window *rma, int target)
{
    has_heard_from_others = true;
    acquire(rma, SYNC_OBJECT_STORED, storer(rma, target), 0);
}

static void use_lock(void (*use)(sync_object), const struct rma_window *rma, int target,
                     enum epoch epoch)
{
    if (!rma->group)
        return;
    if (target == ALL_TARGETS) {
        use(sync_object_of(rma->id, SYNC_OBJECT_ANY_EXCLUSIVE, 0, 0));
        return;
    }
    /* A rank locks its own window in order to load from it. */
    if (target == rma->window->rank && !rma->is_watched)
        use(sync_object_of(rma->id, SYNC_OBJECT_ANY_WORD, target, 0));
    use(sync_object_of(rma->id, SYNC_OBJECT_EXCLUSIVE, target, 0));
    if (epoch == EPOCH_EXCLUSIVE) {
        use(sync_object_of(rma->id, SYNC_OBJECT_SHARED, target, 0));
        use(sync_object_of(rma->id, SYNC_OBJECT_LOCK_ALL, 0, 0));
    }
}

void sync_objects_lock_taken(const struct rma_window *rma, int target, enum epoch epoch)
{
    use_lock(possible_hold, rma, target, epoch);
}

void sync_objects_lock_ended(const struct rma_window *rma, int target, enum epoch epoch)
{
    use_lock(possible_let_go, rma, target, epoch);
}

void sync_objects_lock_released(const struct rma_window *rma, int target, enum epoch epoch)
{
    if (target == ALL_TARGETS) {
        release(rma, SYNC_OBJECT_LOCK_ALL, 0, 0);
    } else if (epoch == EPOCH_SHARED) {
        release(rma, SYNC_OBJECT_SHARED, target, 0);
    } else {
        release(rma, SYNC_OBJECT_EXCLUSIVE, target, 0);
        release(rma, SYNC_OBJECT_ANY_EXCLUSIVE, 0, 0);
    }
}

void sync_objects_memory_synced(const struct rma_window *rma)
{
    sync_objects_value_seen(rma, rma->window->rank, 0, INT64_MAX);
    release(rma, SYNC_OBJECT_STORED, storer(rma, rma->window->rank), 0);
    if (rma->window->flavor == MPI_WIN_FLAVOR_SHARED && rma->group)
        shared_memory_note_sync(rma);
}

static void use_unwatched(void (*use)(sync_object), const struct rma_window *rma)
{
    if (rma->group && !rma->is_watched)
        use(sync_object_of(rma->id, SYNC_OBJECT_UNWATCHED, rma->window->rank, 0));
}

void sync_objects_window_made(const struct rma_window *rma)
{
    use_unwatched(possible_hold, rma);
}

void sync_objects_window_freed(const struct rma_window *rma)
{
    use_unwatched(possible_let_go, rma);
}

static NOINLINE bool stays_within(struct window_group *group, const struct call *call, int peer)
{
    unsigned relation = window_group_relation(group, call_group(call));
    if (relation & PEERS_WITHIN_GROUP)
        return true;
    if (!call_is_message(call))
        return call_is_barrier(call) && (relation & PEERS_INCLUDE_GROUP);
    int world_rank = call_world_rank(call, peer);
    return world_rank >= 0 && peer_group_member(group->peers, world_rank) >= 0;
}

/* Ranks outside a window's group need not carry clocks, and take no part in its exchanges. */
static inline void use_outside(void (*use)(sync_object), const struct call *call, int peer)
{
    for (struct window_group *group = window_groups; group; group = group->next)
        if (!window_group_is_whole_job(group) && !stays_within(group, call, peer))
            use(window_group_outside(group));
}

void sync_objects_sent(const struct call *call)
{
    const struct transfer *transfer = call_is_message(call) ? (const void *)call : NULL;
    int peer = transfer ? transfer->destination : -1;
    if (!call_is_barrier(call) || !call_group(call))
        possible_release_by_message(ANY_MESSAGE);
    use_outside(possible_release, call, peer);
    if (!transfer || transfer->send_mode != SEND_SYNCHRONOUS)
        return;
    /* A synchronous send ends after its receive has begun, but no clock travels that way. */
    int receiver = call_world_rank(call, peer);
    possible_acquire_by_message(
        receiver < 0 ? ANY_MESSAGE : sync_object_of(0, SYNC_OBJECT_RECEIVED, receiver, 0));
    use_outside(possible_acquire, call, peer);
}

void sync_objects_received(const struct call *call, int peer, bool has_clock)
{
    if (!has_clock)
        possible_acquire_by_message(ANY_MESSAGE);
    use_outside(possible_acquire, call, peer);
}

void sync_objects_partition(const struct call *call, bool has_arrived)
{
    void (*use)(sync_object) = has_arrived ? possible_acquire_by_message : possible_release;
    use(ANY_MESSAGE);
    use_outside(use, call, -1);
}

bool sync_objects_may_have_been_seen(struct possible_order *order, const struct clock *clock,
                                     const struct rma_window *rma, int64_t address)
{
    int self = rma->window->rank;
    int64_t word = (address - (intptr_t)rma->window->base) >> WORD_SHIFT;
    return possible_order_follows(order, clock,
                                  sync_object_of(rma->id, SYNC_OBJECT_WORD, self, word)) ||
           possible_order_follows(order, clock,
                                  sync_object_of(rma->id, SYNC_OBJECT_POLLED, self, 0));
}
