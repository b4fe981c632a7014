#include "state/rma/order/signals.h"

#include "state/rma/order/timeline.h"
#include "state/rma/order/unseen.h"

enum { WORD_SHIFT = 3 };

static void release(const struct rma_window *rma, enum channel_kind kind, int target, int64_t word)
{
    handoff_release(channel_of(rma->id, kind, target, word));
}

static void acquire(const struct rma_window *rma, enum channel_kind kind, int target, int64_t word)
{
    handoff_acquire(channel_of(rma->id, kind, target, word));
}

void signal_write_starts(const struct rma_window *rma, int target, int64_t low, int64_t high,
                         bool is_atomic)
{
    if (high - low <= FLAG_MAX_BYTES) {
        for (int64_t word = low >> WORD_SHIFT; word <= (high - 1) >> WORD_SHIFT; word++)
            release(rma, CHANNEL_WORD, target, word);
        release(rma, CHANNEL_ANY_WORD, target, 0);
        unseen_note_small_write(rma);
    } else if (is_atomic) {
        release(rma, CHANNEL_BULK, target, 0);
    }
}

void signal_value_seen(const struct rma_window *rma, int target, int64_t low, int64_t high)
{
    if (!rma->circle)
        return;
    timeline.has_news = true;
    if (high - low <= FLAG_MAX_BYTES) {
        for (int64_t word = low >> WORD_SHIFT; word <= (high - 1) >> WORD_SHIFT; word++)
            acquire(rma, CHANNEL_WORD, target, word);
    } else {
        acquire(rma, CHANNEL_ANY_WORD, target, 0);
        acquire(rma, CHANNEL_POLLED, target, 0);
    }
    acquire(rma, CHANNEL_BULK, target, 0);
}

/* In a shared window any rank may store to any other's part. */
static int storer(const struct rma_window *rma, int target)
{
    return rma->window->flavor == MPI_WIN_FLAVOR_SHARED ? 0 : target;
}

void signal_flag_read(const struct rma_window *rma, int target)
{
    timeline.has_news = true;
    if (rma->circle)
        acquire(rma, CHANNEL_STORED, storer(rma, target), 0);
}

void signal_lock_taken(const struct rma_window *rma, int target, enum epoch epoch)
{
    if (!rma->circle)
        return;
    if (target == ALL_TARGETS) {
        acquire(rma, CHANNEL_ANY_EXCLUSIVE, 0, 0);
        return;
    }
    /* A rank locks its own window in order to load from it. */
    if (target == rma->window->rank && !rma->is_watched)
        acquire(rma, CHANNEL_ANY_WORD, target, 0);
    acquire(rma, CHANNEL_EXCLUSIVE, target, 0);
    if (epoch == EPOCH_EXCLUSIVE) {
        acquire(rma, CHANNEL_SHARED, target, 0);
        acquire(rma, CHANNEL_LOCK_ALL, 0, 0);
    }
}

void signal_lock_released(const struct rma_window *rma, int target, enum epoch epoch)
{
    if (!rma->circle)
        return;
    if (target == ALL_TARGETS) {
        release(rma, CHANNEL_LOCK_ALL, 0, 0);
    } else if (epoch == EPOCH_SHARED) {
        release(rma, CHANNEL_SHARED, target, 0);
    } else {
        release(rma, CHANNEL_EXCLUSIVE, target, 0);
        release(rma, CHANNEL_ANY_EXCLUSIVE, 0, 0);
    }
}

void signal_memory_synced(const struct rma_window *rma)
{
    if (!rma->circle)
        return;
    signal_value_seen(rma, rma->window->rank, 0, INT64_MAX);
    release(rma, CHANNEL_STORED, storer(rma, rma->window->rank), 0);
    if (rma->window->flavor == MPI_WIN_FLAVOR_SHARED) {
        release(rma, CHANNEL_SHARED_MEMORY, 0, 0);
        acquire(rma, CHANNEL_SHARED_MEMORY, 0, 0);
    }
}

void signal_lasting_acquires(const struct rma_window *rma)
{
    if (!rma->circle)
        return;
    if (!rma->is_watched)
        acquire(rma, CHANNEL_UNWATCHED, rma->window->rank, 0);
    if (rma->lock_all_at && !rma->lock_all_is_nocheck)
        signal_lock_taken(rma, ALL_TARGETS, EPOCH_SHARED);
    for (const struct rma_target *target = rma->lock_count ? rma->known_targets : NULL; target;
         target = target->next)
        if (epoch_is_passive(target->epoch) && !target->section.is_nocheck)
            signal_lock_taken(rma, target->rank, target->epoch);
}

bool signal_may_have_been_seen(const struct handoffs *handoffs, const uint64_t *view,
                               const struct rma_window *rma, int64_t address)
{
    int self = rma->window->rank;
    int64_t word = (address - (intptr_t)rma->window->base) >> WORD_SHIFT;
    return handoffs_follows(handoffs, view, channel_of(rma->id, CHANNEL_WORD, self, word)) ||
           handoffs_follows(handoffs, view, channel_of(rma->id, CHANNEL_POLLED, self, 0));
}
