#include "state/order/task.h"

#include "report/rank.h"
#include "state/order/task_ids.h"

#include <stdlib.h>

struct task_tracking task_tracking;
_Thread_local struct task_thread *task_thread;
static _Thread_local bool is_ignored;

static pthread_key_t end_key;

static bool borrow_id(struct task *task)
{
    bool has_id = task_id_borrow(&task->stamp, task->past);
    if (!has_id)
        tasks_give_up("too many threads and tasks have called MPI and are still running");
    return has_id;
}

/* The work that a thread has picked up stays unordered with the next piece, until the thread itself
 * does something. */
static void catch_up(struct task *task)
{
    struct task_thread *thread = task_thread;
    if (thread && thread->standing_key)
        thread->changes += past_take(&task->past, thread->standing_key, ORDER_LOOSE);
    if (LIKELY(!task->finished))
        return;
    past_join(&task->past, task->finished, ORDER_FIRM);
    past_release(task->finished);
    task->finished = NULL;
}

static struct past *whole_past(struct task *task)
{
    catch_up(task);
    if (task->has_unreleased_events)
        past_add(&task->past, &task->stamp, 1);
    task->has_unreleased_events = false;
    return task->past;
}

struct past *task_share(struct task_thread *thread)
{
    thread->is_busy = true;
    thread->changes++;
    struct past *past = past_retain(whole_past(thread->task));
    thread->is_busy = false;
    return past;
}

struct task *task_switch(struct task_thread *thread, struct task *task)
{
    struct task *before = thread->task;
    thread->task = task;
    thread->changes++;
    return before;
}

struct past *task_finish(struct task *task)
{
    struct past *past = whole_past(task);
    if (task->stamp.time)
        task_id_return(task->stamp.actor);
    task->past = NULL;
    task->stamp.time = 0;
    return past;
}

uint64_t task_thread_key(uintptr_t handle)
{
    return handle + 1;
}

void tasks_give_up(const char *reason)
{
    if (!PEEK(task_tracking.has_given_up) && !atomic_exchange(&task_tracking.has_given_up, true))
        rank_note_limit(RULES(RULE_THREAD_LEVEL), "the order among threads", reason);
}

void task_thread_discard(struct task_thread *thread)
{
    past_release(task_finish(&thread->own));
    free(thread);
}

/* The program's own destructors may call MPI, so this waits for the round after theirs. */
static void end_thread(void *record)
{
    struct task_thread *thread = task_thread;
    if (record == thread) {
        pthread_setspecific(end_key, &end_key);
        return;
    }
    task_release(task_thread_key(pthread_self()));
    task_thread_begin(NULL);
    if (thread && PEEK(task_tracking.is_on))
        task_thread_discard(thread);
}

static void make_end_key(void)
{
    pthread_key_create(&end_key, end_thread);
}

struct task_thread *task_thread_make(struct task_origin origin, struct past *past)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_uint thread_serial;
    pthread_once(&once, make_end_key);
    struct task_thread *thread = calloc(1, sizeof *thread);
    if (!thread) {
        tasks_give_up("memory ran out");
        past_release(past);
        return NULL;
    }
    thread->serial = ++thread_serial;
    thread->own = (struct task){.past = past, .serial = task_next_serial(thread), .origin = origin};
    thread->task = &thread->own;
    return thread;
}

/* In a new thread, this can run before ThreadSanitizer has learnt of the thread. */
__attribute__((no_sanitize_thread)) void task_thread_begin(struct task_thread *thread)
{
    is_ignored = !thread;
    task_thread = thread;
    if (!thread)
        return;
    thread->is_busy = true; /* the next may call the program's calloc, and that a hook */
    pthread_setspecific(end_key, thread);
    thread->is_busy = false;
}

bool task_thread_is_ignored(void)
{
    return is_ignored;
}

static COLD void adopt_thread(void)
{
    is_ignored = true; /* for a signal handler meanwhile */
    bool is_main = pthread_equal(pthread_self(), task_tracking.main_thread);
    struct task_thread *thread = task_thread_make(
        (struct task_origin){.kind = is_main ? TASK_MAIN : TASK_EARLY}, task_ids_whole_past());
    if (thread)
        thread->is_unchecked = !is_main && task_tracking.skips_early_threads;
    task_thread_begin(thread);
}

struct task_thread *task_thread_self(void)
{
    if (!atomic_load_explicit(&task_tracking.is_on, memory_order_acquire))
        return NULL;
    if (UNLIKELY(!task_thread) && !is_ignored)
        adopt_thread();
    return task_thread;
}

static struct task_thread *enter(void)
{
    struct task_thread *thread = task_thread_self();
    if (!thread || thread->is_busy)
        return NULL;
    thread->is_busy = true;
    return thread;
}

static struct task_thread *enter_if_checked(void)
{
    const struct task_thread *thread = task_thread_self();
    return thread && !thread->is_unchecked && !PEEK(task_tracking.has_given_up) ? enter() : NULL;
}

struct stamp task_stamp(void)
{
    struct task_thread *thread = enter_if_checked();
    if (!thread)
        return (struct stamp){0};
    struct task *task = thread->task;
    catch_up(task);
    if (LIKELY(task->stamp.time) || borrow_id(task)) {
        task_id_advance(&task->stamp);
        task->has_unreleased_events = true;
    }
    thread->is_busy = false;
    return task->stamp;
}

void task_event(struct task_event *event)
{
    struct stamp stamp = task_stamp();
    if (!stamp.time) {
        *event = (struct task_event){0};
        return;
    }
    const struct task_thread *thread = task_thread;
    const struct task *task = thread->task;
    *event = (struct task_event){stamp,          task->serial,
                                 thread->serial, task_may_know_thread(thread),
                                 task->origin,   thread->locks};
}

struct clock *task_known(void)
{
    const struct past *past = task_thread ? task_thread->task->past : NULL;
    return past ? past->known : NULL;
}

static bool exclude_each_other(const struct lock_set *a, const struct lock_set *b)
{
    for (unsigned i = 0; i < a->count; i++)
        for (unsigned j = 0; j < b->count; j++)
            if (a->holds[i].lock == b->holds[j].lock &&
                !(a->holds[i].is_shared && b->holds[j].is_shared))
                return true;
    return false;
}

enum task_relation task_relation(const struct task_event *earlier)
{
    struct task_thread *thread = earlier->stamp.time ? enter_if_checked() : NULL;
    if (!thread)
        return TASKS_ORDERED;
    catch_up(thread->task);
    thread->is_busy = false;
    const struct past *past = thread->task->past;
    if (earlier->task == thread->task->serial ||
        (past && stamp_precedes(earlier->stamp, past->firm) != PRECEDES_NOT))
        return TASKS_ORDERED;
    if (exclude_each_other(&earlier->locks, &thread->locks))
        return TASKS_EXCLUSIVE;
    return past && stamp_precedes(earlier->stamp, past->known) != PRECEDES_NOT ? TASKS_HANDED_ON
                                                                               : TASKS_UNORDERED;
}

bool task_has_held_lock_since(const struct task_event *earlier)
{
    const struct task_thread *thread = task_thread;
    for (unsigned i = 0; thread && earlier->thread == thread->serial && i < thread->locks.count;
         i++)
        for (unsigned j = 0; j < earlier->locks.count; j++)
            if (thread->locks.holds[i].serial == earlier->locks.holds[j].serial &&
                !earlier->locks.holds[j].is_shared)
                return true;
    return false;
}

void task_release(uint64_t key)
{
    struct task_thread *thread = enter();
    if (!thread)
        return;
    past_give(key, whole_past(thread->task));
    thread->changes++;
    thread->is_busy = false;
}

void task_acquire(uint64_t key, enum order_strength strength)
{
    struct task_thread *thread = enter();
    if (!thread)
        return;
    thread->changes += past_take(&thread->task->past, key, strength);
    thread->is_busy = false;
}

/* Readers do not follow each other, so they release a key of their own. */
static uint64_t readers_key(uintptr_t lock)
{
    return lock + 2;
}

void task_lock(uintptr_t lock, bool is_shared)
{
    struct task_thread *thread = enter();
    if (!thread)
        return;
    thread->changes += past_take(&thread->task->past, lock, ORDER_LOOSE);
    if (!is_shared)
        thread->changes += past_take(&thread->task->past, readers_key(lock), ORDER_LOOSE);
    struct lock_set *set = &thread->locks;
    if (set->count < TASK_MAX_HOLDS)
        set->holds[set->count++] = (struct lock_hold){lock, ++thread->hold_count, is_shared};
    thread->is_busy = false;
}

void task_unlock(uintptr_t lock)
{
    struct task_thread *thread = enter();
    if (!thread)
        return;
    struct lock_set *set = &thread->locks;
    bool is_shared = false;
    for (unsigned i = set->count; i-- > 0;) {
        if (set->holds[i].lock == lock) {
            is_shared = set->holds[i].is_shared;
            for (set->count--; i < set->count; i++)
                set->holds[i] = set->holds[i + 1];
            break;
        }
    }
    past_give(is_shared ? readers_key(lock) : lock, whole_past(thread->task));
    thread->changes++;
    thread->is_busy = false;
}

const struct stack *task_origin_stack(struct task_origin origin)
{
    if (origin.kind == TASK_THREAD && origin.stack)
        return origin.stack;
    return stack_intern(&origin.site, origin.site != NULL);
}

const char *task_kind_name(enum task_kind kind)
{
    static const char *const names[] = {
        [TASK_MAIN] = "the main thread",    [TASK_EARLY] = "the thread",
        [TASK_THREAD] = "the thread",       [TASK_REGION] = "the parallel region",
        [TASK_SINGLE] = "the single block", [TASK_SECTION] = "the section",
        [TASK_EXPLICIT] = "the task",
    };
    return names[kind];
}
