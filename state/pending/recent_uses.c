#include "state/pending/recent_uses.h"

#include "base/lock.h"
#include "base/pool.h"
#include "state/datatype/region.h"

/* A thread keeps a few uses of one thing, since those of its different tasks are not ordered. */
enum { MAX_USES = 4096, MAX_USES_PER_THREAD = 4 };

/* A subject's key is its address, then the kind of use, and then the low bits of the thread's
 * number. So a search visits only one kind, and a thread finds its own uses at once. */
enum { THREAD_BITS = 8, KIND_BITS = 4, SUBJECT_SHIFT = THREAD_BITS + KIND_BITS };

/* Other threads change the count, so it lies outside what a call's own thread may copy. */
struct counted_call {
    struct thread_call call;
    unsigned references;
};

static struct lock lock;
static struct intervals reads, writes, subjects;
static struct pool calls;
static uint64_t now;
static struct recent_use *uses; /* a ring */
static unsigned next_use;
static atomic_bool has_memory_uses;

static _Thread_local unsigned series; /* odd while this thread does not note its calls */
static atomic_uint threads_not_noting;
static atomic_bool has_new_skip;
static uint64_t skipped_until;

void recent_lock(void)
{
    lock_acquire(&lock);
}

void recent_unlock(void)
{
    lock_release(&lock);
}

static void release_call(struct thread_call *call)
{
    if (--((struct counted_call *)call)->references == 0)
        pool_give(&calls, call);
}

bool recent_switch(bool is_noted)
{
    if (series % 2 != is_noted)
        return false;
    series++;
    threads_not_noting += is_noted ? -1 : 1;
    return true;
}

void recent_skip_call(void)
{
    if (!PEEK(has_new_skip))
        has_new_skip = true;
}

bool recent_calls_are_incomplete(void)
{
    return PEEK(threads_not_noting) > 0;
}

/* A forked child calls free() too, and may have inherited the lock from another thread. */
static void stop_in_child(void)
{
    POKE(has_memory_uses, false);
}

void recent_call_begin(struct call *call)
{
    struct thread *thread = call->thread;
    struct thread_call noted = {.function = call->function,
                                .stack = call_stack(call),
                                .thread = thread,
                                .thread_number = thread->number,
                                .series = series};
    task_event(&noted.event);
    trail_begin_event(&noted.trail, POINT_CALL, noted.stack);
    lock_acquire(&lock);
    if (has_new_skip && atomic_exchange(&has_new_skip, false))
        skipped_until = ++now;
    noted.skipped_until = skipped_until;
    noted.began = ++now;
    if (!uses && (uses = calloc(MAX_USES, sizeof *uses)))
        pthread_atfork(NULL, NULL, stop_in_child);
    struct counted_call *counted = uses ? pool_take(&calls, sizeof *counted) : NULL;
    if (counted) {
        *counted = (struct counted_call){noted, 1};
        thread->noted_call = &counted->call;
    }
    lock_release(&lock);
}

void recent_call_end(struct thread *thread)
{
    lock_acquire(&lock);
    thread->noted_call->ended = ++now;
    trail_end_event(&thread->noted_call->trail);
    release_call(thread->noted_call);
    lock_release(&lock);
    thread->noted_call = NULL;
}

static struct intervals *tree_of(enum use_kind kind)
{
    return kind == USE_READ ? &reads : kind == USE_WRITE ? &writes : &subjects;
}

static uintptr_t key_of(const void *subject, enum use_kind kind)
{
    return (uintptr_t)subject << SUBJECT_SHIFT | (uintptr_t)kind << THREAD_BITS;
}

struct recent_search recent_search_memory(enum use_kind kind, uintptr_t low, uintptr_t high)
{
    return (struct recent_search){tree_of(kind), low, high};
}

struct recent_search recent_search(enum use_kind kind, const struct use_of_call *use)
{
    uintptr_t low = key_of(use->subject, kind), high = low + (1 << THREAD_BITS);
    if (kind <= USE_WRITE && !region_span(use->region, &low, &high))
        low = high = 0;
    return (struct recent_search){tree_of(kind), low, high};
}

static void empty(struct recent_use *recent)
{
    datatype_release(recent->use.region.type);
    release_call(recent->call);
    recent->call = NULL;
}

static void drop(struct recent_use *recent)
{
    intervals_remove(tree_of(recent->use.kind), &recent->node);
    empty(recent);
}

/* MPI_Finalize needs each thread's last calls, however old. They fill at most part of the ring. */
static struct recent_use *take_oldest(void)
{
    struct recent_use *recent;
    do
        recent = &uses[next_use++ % MAX_USES];
    while (recent->call && recent->use.kind == USE_CALL);
    if (recent->call)
        drop(recent);
    return recent;
}

static bool is_renewed_by(const struct recent_use *recent, const struct use_of_call *use,
                          const struct thread_call *call)
{
    return recent->call->event.task == call->event.task && recent->use.key == use->key &&
           recent->use.region.type == use->region.type;
}

/* One of the thread's own uses of the same thing, if the new one should take its place. */
static struct recent_use *find_replaced(struct recent_search own, const struct use_of_call *use,
                                        const struct thread_call *call)
{
    struct recent_use *oldest = NULL;
    unsigned count = 0;
    RECENT_EACH (recent, own) {
        if (use->kind <= USE_WRITE && recent->call->thread != call->thread)
            continue;
        if (recent->node.low == own.low && recent->node.high == own.high &&
            is_renewed_by(recent, use, call))
            return recent;
        if (!oldest || recent->call->began < oldest->call->began)
            oldest = recent;
        count++;
    }
    return count >= MAX_USES_PER_THREAD ? oldest : NULL;
}

bool recent_add(const struct use_of_call *use)
{
    struct thread_call *call = this_thread->noted_call;
    struct recent_search own = recent_search(use->kind, use);
    if (own.low == own.high)
        return false;
    if (use->kind <= USE_WRITE) {
        POKE(has_memory_uses, true);
    } else {
        own.low += call->thread_number % (1 << THREAD_BITS);
        own.high = own.low + 1;
    }
    ((struct counted_call *)call)->references++;
    datatype_retain(use->region.type);
    struct recent_use *recent = find_replaced(own, use, call);
    bool is_in_place = recent && recent->node.low == own.low && recent->node.high == own.high;
    if (is_in_place) {
        empty(recent);
    } else {
        if (recent)
            drop(recent);
        else
            recent = take_oldest();
        recent->node = (struct interval_node){.low = own.low, .high = own.high};
        intervals_add(tree_of(use->kind), &recent->node);
    }
    recent->use = *use;
    recent->call = call;
    return !is_in_place;
}

static void drop_all(const struct intervals *tree, uintptr_t low, uintptr_t high)
{
    for (struct interval_node *node; (node = intervals_first(tree, low, high));)
        drop((struct recent_use *)node);
}

void recent_forget_subject(const void *subject)
{
    uintptr_t low = key_of(subject, 0);
    drop_all(&subjects, low, low + (1 << SUBJECT_SHIFT));
}

void recent_forget(uintptr_t low, uintptr_t high)
{
    if (LIKELY(!PEEK(has_memory_uses)))
        return;
    lock_acquire(&lock);
    drop_all(&reads, low, high);
    drop_all(&writes, low, high);
    lock_release(&lock);
}
