#include "interpose/threads/tracking.h"

#include "interpose/threads/imports.h"
#include "state/lifecycle.h"
#include "state/thread.h"

enum { THREAD_SLOTS = 1021 }; /* a prime, since handles are whole pages apart */

/* A thread whose slot another takes counts as running for good, as a detached thread does. */
static _Atomic uintptr_t unjoined_threads[THREAD_SLOTS];
static atomic_bool is_allowed;

/* Our locks may be held by threads that the child does not have. Handlers that are older than ours
 * run first in the child, and mostly give locks back, so the hooks stand aside from before the
 * fork. */
static void pause_for_fork(void)
{
    struct task_thread *thread = task_thread_self();
    if (thread)
        thread->is_busy = true;
}

static void resume_in_parent(void)
{
    if (task_thread)
        task_thread->is_busy = false;
}

static void stop_in_child(void)
{
    is_allowed = false;
    task_tracking.is_on = false;
}

void tracking_allow(void)
{
    task_tracking.main_thread = pthread_self();
    is_allowed = pthread_atfork(pause_for_fork, resume_in_parent, stop_in_child) == 0;
}

bool tracking_is_allowed(void)
{
    return is_allowed;
}

/* A thread may be waiting in a call that began before its hook was bound. That is why nothing
 * counts until all are, and why a thread then comes after all events before its first hook. */
bool tracking_turn_on(void)
{
    if (LIKELY(task_tracking.is_on) || !is_allowed)
        return task_tracking.is_on;
    imports_bind_all(IMPORTS_OF_ALL);
    task_tracking.is_on = true;
    return true;
}

void tracking_begin_concurrency(void)
{
    task_tracking.unjoined_count++;
    struct thread *main_thread = lifecycle.main_thread;
    if (main_thread && PEEK(main_thread->is_exempt))
        POKE(main_thread->is_exempt, false);
    if (task_thread) /* its next MPI call is seen, and sets this again if need be */
        task_thread->standing_key = 0;
}

void tracking_end_concurrency(void)
{
    task_tracking.unjoined_count--;
}

/* This can run before ThreadSanitizer has learnt of the thread. */
__attribute__((no_sanitize_thread)) void tracking_note_thread(void)
{
    uintptr_t handle = pthread_self();
    POKE(unjoined_threads[handle % THREAD_SLOTS], handle);
}

void tracking_note_join(uintptr_t handle)
{
    if (atomic_compare_exchange_strong(&unjoined_threads[handle % THREAD_SLOTS], &handle, 0))
        tracking_end_concurrency();
}
