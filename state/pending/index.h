/* The index of pending buffers, for the files of this folder. */
#pragma once

#include "base/lock.h"
#include "state/pending/scattered.h"

/* Most buffers are runs that no search comes near. So a run enters the tree only when one does. */
struct index {
    /* They only widen until the index is empty, so a search may test them without the lock. */
    _Atomic uintptr_t low, high;
    size_t count;
    struct pending_buffer *unsorted; /* the newest first */
    struct intervals runs;
    struct scattered scattered;
};

extern struct index pending_indexes[USAGE_COUNT];
extern struct lock pending_lock;
/* Our own calls to free() come back here through the allocator's hooks. */
extern _Thread_local bool is_in_pending_index;

static inline void index_enter(void)
{
    is_in_pending_index = true;
    lock_acquire(&pending_lock);
}

static inline void index_leave(void)
{
    lock_release(&pending_lock);
    is_in_pending_index = false;
}

/* Before a search, with the index locked: see note.h. */
void index_record_notes(void);

/* Calls nothing, so that its caller need save no registers. */
static inline bool index_enter_if_favoured(void)
{
    if (UNLIKELY(!lock_favours_this_thread(&pending_lock) || is_in_pending_index))
        return false;
    is_in_pending_index = true;
    if (LIKELY(lock_enter_as_favourite(&pending_lock)))
        return true;
    is_in_pending_index = false;
    return false;
}

static inline void index_leave_as_favoured(void)
{
    lock_set_position(&pending_lock, FAVOURITE_OUTSIDE);
    is_in_pending_index = false;
}
