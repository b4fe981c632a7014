#include "state/rma/order/shared_memory.h"

#include "state/rma/order/possible.h"
#include "state/rma/order/unseen.h"

#include <sys/param.h>

enum strength { NONE, WEAK, STRONG };

static enum strength unpublished;

static sync_object strong_object(void)
{
    return sync_object_of(0, SYNC_OBJECT_SHARED_MEMORY, 0, 0);
}

/* The weak object is one that counts only where ranks are assumed to poll. */
static void acquire(enum strength strength)
{
    possible_acquire(sync_object_of(0, SYNC_OBJECT_UNWATCHED, 0, 0));
    if (strength == STRONG)
        possible_acquire(strong_object());
}

static void release(enum strength strength)
{
    possible_release(sync_object_of(0, SYNC_OBJECT_ANY_WORD, 0, 0));
    if (strength == STRONG)
        possible_release(strong_object());
}

/* Of a small access. With MPI_Win_sync, the standard lets a plain variable be a flag. */
static enum strength strength_of(enum access_kind kind, const struct rma_window *rma)
{
    return kind != ACCESS_IS_PLAIN || rma->has_synced_memory ? STRONG : WEAK;
}

/* A fence has no address, and concerns any shared window. */
static const struct rma_window *shared_window_at(uintptr_t address)
{
    INTERVALS_EACH (node, &rma_window_spans, address, address ? address + 1 : INTPTR_MAX) {
        const struct rma_window *rma = CONTAINER_OF(node, struct rma_window, span);
        if (rma->segments && rma->group)
            return rma;
    }
    return NULL;
}

bool shared_memory_note_access(const struct program_access *access)
{
    const struct rma_window *rma = shared_window_at(access->address);
    if (!rma)
        return false;
    if (access->kind == ACCESS_IS_UNKNOWN)
        unseen_note_unwatched_memory();
    if (!access->is_store && access->size <= FLAG_MAX_BYTES)
        acquire(strength_of(access->kind, rma));
    if (access->kind >= ACCESS_IS_SYNC || (access->kind == ACCESS_IS_VOLATILE && access->is_store))
        unpublished = STRONG;
    return true;
}

void shared_memory_note_record(struct access_record *record)
{
    const struct rma_window *rma = record->window;
    /* A loop may set a flag for each rank. */
    int64_t most = MAX(FLAG_MAX_BYTES, (int64_t)sizeof(int64_t) * rma->window->size);
    int64_t bytes = record->type ? record->count * record->type->size : record->high - record->low;
    if (!rma->segments || record->kind != RECORD_WRITE || bytes > most)
        return;
    enum strength strength = strength_of(record->op, rma);
    unpublished = MAX(unpublished, strength);
    if (strength == STRONG)
        record->op = ACCESS_IS_VOLATILE;
}

void shared_memory_publish(void)
{
    if (unpublished != NONE)
        release(unpublished);
    unpublished = NONE;
}

/* The call alone tells no other rank anything. But where stores are not seen, one may follow it. */
void shared_memory_note_sync(const struct rma_window *rma)
{
    release(rma->is_watched ? WEAK : STRONG);
    acquire(STRONG);
}
