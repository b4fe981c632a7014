#include "state/transport/lock.h"

#include "base/lock.h"
#include "state/thread.h"

bool peers_allow_threads;
void (*peers_put_off)(void);

/* It spins rather than sleeps on a futex, where a thread would look parked to deadlock proofs. */
static struct lock lock;
static _Thread_local unsigned depth;

NOINLINE void peers_lock_slowly(void)
{
    void (*work)(void) = peers_put_off;
    if (work) {
        peers_put_off = NULL;
        work();
    } else if (depth++ == 0) {
        lock_acquire(&lock);
    }
}

NOINLINE void peers_unlock_for_threads(void)
{
    if (--depth == 0)
        lock_release(&lock);
}

bool peers_have_seen_threads(void)
{
    const struct thread *first = thread_first();
    return first && first->next;
}
