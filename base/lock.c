#include "base/lock.h"

#include "base/fence.h"

/* Afterwards the favourite either shows its position, or will see that it is the favourite no more.
 * The fence takes milliseconds, which a job with one thread in MPI never spends. */
static void end_favour(struct lock *lock)
{
    lock->favourite = NULL;
    fence_other_threads();
}

COLD bool lock_settle_favourite(struct lock *lock)
{
    bool is_first_user = !lock->was_used;
    lock->was_used = true;
    if (is_first_user && fence_can_reach_other_threads()) {
        lock->favourite_position = FAVOURITE_INSIDE;
        lock->favourite = __builtin_thread_pointer();
        lock->held = false;
        return true;
    }
    if (lock->favourite && !lock_favours_this_thread(lock))
        end_favour(lock);
    if (lock->favourite_position != FAVOURITE_OUTSIDE) {
        lock->held = false;
        return false;
    }
    lock->may_favour = false;
    return true;
}
