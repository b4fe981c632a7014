/* The hooks on POSIX and C11 threads. In both, 0 stands for success. */
#include "interpose/threads/hooks.h"
#include "interpose/threads/tracking.h"

#include "base/hash_mix.h"
#include "checks/threads/identity.h"
#include "state/order/task_ids.h"

#include <errno.h>
#include <time.h>

uintptr_t hook_join(struct hook_call *call)
{
    bool is_followed = hook_begin(POINT_JOIN);
    uintptr_t result = hook_forward(call);
    if (is_followed && (int)result == 0) {
        task_acquire(task_thread_key(call->words[0]), ORDER_FIRM);
        tracking_note_join(call->words[0]);
    }
    return result;
}

static ALWAYS_INLINE uintptr_t take_lock(struct hook_call *call, bool is_shared)
{
    bool is_followed = hook_begin(POINT_LOCK);
    uintptr_t result = hook_forward(call);
    if (is_followed && ((int)result == 0 || (int)result == EOWNERDEAD))
        task_lock(call->words[0], is_shared);
    return result;
}

uintptr_t hook_lock(struct hook_call *call)
{
    return take_lock(call, false);
}

uintptr_t hook_lock_shared(struct hook_call *call)
{
    return take_lock(call, true);
}

uintptr_t hook_unlock(struct hook_call *call)
{
    if (hook_begin(POINT_LOCK))
        task_unlock(call->words[0]);
    return hook_forward(call);
}

/* A wait may end for no reason, so a signal orders no more firmly than the mutex does. */
uintptr_t hook_wait_condition(struct hook_call *call)
{
    if (hook_begin(POINT_LOCK))
        task_unlock(call->words[1]);
    uintptr_t result = hook_forward(call);
    if (hook_thread()) {
        task_lock(call->words[1], false);
        if ((int)result == 0)
            task_acquire(call->words[0], ORDER_LOOSE);
    }
    return result;
}

uintptr_t hook_release(struct hook_call *call)
{
    if (hook_begin(POINT_LOCK))
        task_release(call->words[0]);
    return hook_forward(call);
}

/* After a wait that something unseen may have ended, such as another process. */
static void follow_everything(struct task_thread *thread)
{
    thread->is_busy = true;
    struct past *past = task_ids_whole_past();
    thread->changes += past_join(&thread->task->past, past, ORDER_LOOSE);
    past_release(past);
    thread->is_busy = false;
}

/* The posts that were seen, less the waits that they have ended. */
static atomic_uint *seen_posts(uintptr_t semaphore)
{
    enum { BITS = 10 };
    static atomic_uint counts[1 << BITS];
    return &counts[hash_slot(semaphore, BITS)];
}

static bool take_seen_post(uintptr_t semaphore)
{
    unsigned count = PEEK(*seen_posts(semaphore));
    while (count && !atomic_compare_exchange_weak(seen_posts(semaphore), &count, count - 1))
        continue;
    return count;
}

uintptr_t hook_wait_semaphore(struct hook_call *call)
{
    struct task_thread *thread = hook_begin(POINT_SYNC);
    uintptr_t result = hook_forward(call);
    if (!thread || (int)result != 0 || PEEK(task_tracking.has_given_up))
        return result;
    task_acquire(call->words[0], ORDER_FIRM);
    if (!take_seen_post(call->words[0]))
        follow_everything(thread);
    return result;
}

static bool may_hold_order_lock(void)
{
    enum { TIME_LIMIT_SECONDS = 5 };
    for (time_t since = 0; PEEK(order_lock.held) || PEEK(order_lock.favourite_position);) {
        since = since ?: time(NULL);
        if (time(NULL) > since + TIME_LIMIT_SECONDS)
            return true;
        sched_yield();
    }
    return false;
}

/* This one may be called by a signal handler, in the midst of a probe of instrumented code. */
uintptr_t hook_post_semaphore(struct hook_call *call)
{
    if (hook_begin(POINT_SYNC) && !PEEK(task_tracking.has_given_up)) {
        if (may_hold_order_lock())
            tasks_give_up("a signal handler has posted a semaphore");
        else
            task_release(call->words[0]);
        ++*seen_posts(call->words[0]);
    }
    return hook_forward(call);
}

static _Thread_local const struct hook_call *once_call;

static void run_once(void)
{
    const struct hook_call *call = once_call;
    ((void (*)(void))call->words[1])();
    task_release(call->words[0]);
}

uintptr_t hook_once(struct hook_call *call)
{
    if (!hook_thread())
        return hook_forward(call);
    once_call = call;
    uintptr_t result =
        ((uintptr_t(*)(uintptr_t, void (*)(void)))call->target->function)(call->words[0], run_once);
    task_acquire(call->words[0], ORDER_LOOSE);
    return result;
}

/* The threads that are in a barrier. The first to leave hands the barrier's past to the others,
 * before it can come back and add to it. */
struct waiter {
    struct waiter *next;
    uintptr_t barrier;
    struct past *past;
    bool is_served;
};

static struct waiting_room {
    _Alignas(64) struct lock lock;
    struct waiter *first;
} rooms[16];

/* How glibc's pthread_barrier_t begins. */
struct barrier_head {
    unsigned entered, current_round, per_round, is_among_processes;
};

/* With more waiters than glibc lets through at once, some are there for the next round. */
static void serve(struct waiting_room *room, uintptr_t barrier, unsigned per_round)
{
    unsigned count = 0;
    for (struct waiter *waiter = room->first; waiter; waiter = waiter->next)
        count += waiter->barrier == barrier && !waiter->is_served;
    for (struct waiter *waiter = room->first; count <= per_round && waiter; waiter = waiter->next) {
        if (waiter->barrier == barrier && !waiter->is_served) {
            past_take(&waiter->past, barrier, ORDER_FIRM);
            waiter->is_served = true;
        }
    }
}

uintptr_t hook_wait_barrier(struct hook_call *call)
{
    struct task_thread *thread = hook_begin(POINT_SYNC);
    if (!thread)
        return hook_forward(call);
    struct waiter self = {.barrier = call->words[0]};
    const struct barrier_head *head = (const void *)self.barrier; /* may be destroyed afterwards */
    unsigned per_round = head->per_round, is_among_processes = head->is_among_processes;
    struct waiting_room *room = &rooms[hash_slot(self.barrier, 4)];
    task_release(self.barrier);
    lock_acquire(&room->lock);
    self.next = room->first;
    room->first = &self;
    lock_release(&room->lock);

    uintptr_t result = hook_forward(call);

    thread->is_busy = true;
    lock_acquire(&room->lock);
    if (!self.is_served)
        serve(room, self.barrier, per_round);
    struct waiter **link = &room->first;
    while (*link && *link != &self)
        link = &(*link)->next;
    *link = self.next;
    lock_release(&room->lock);
    if (!self.is_served)
        past_take(&self.past, self.barrier, ORDER_FIRM);
    thread->changes += past_join(&thread->task->past, self.past, ORDER_FIRM);
    past_release(self.past);
    thread->is_busy = false;
    if (is_among_processes)
        follow_everything(thread);
    return result;
}

uintptr_t hook_sleep(struct hook_call *call)
{
    hook_begin(POINT_SLEEP);
    return hook_forward(call);
}

uintptr_t hook_identity(struct hook_call *call)
{
    struct task_thread *thread = task_thread;
    if (thread && PEEK(task_tracking.is_on) && !hook_is_inside_mpi()) {
        identity_note_question(thread, call->site);
        task_note_identity(thread);
    }
    return hook_forward(call);
}
