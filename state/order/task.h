/* The actors among this process's threads. A task is a sequence of events: a thread, or a piece of
 * work that any thread of a team may pick up. Their clocks never leave the process, and have
 * nothing to do with order_process. docs/threads.md describes the model.
 *
 * Everything here acts on the calling thread, and must be called WITHOUT order_lock. */
#pragma once

#include "state/order/past.h"
#include "symbols/stack.h"

#include <pthread.h>

enum task_kind {
    TASK_MAIN,   /* the thread that started MPI */
    TASK_EARLY,  /* a thread whose start was not seen */
    TASK_THREAD, /* made by pthread_create or thrd_create */
    TASK_REGION, /* a thread's part of a parallel region */
    TASK_SINGLE,
    TASK_SECTION,
    TASK_EXPLICIT,
};

/* Where a task began: for a thread the stack of its creation, else an address in the construct. */
struct task_origin {
    enum task_kind kind;
    union {
        const struct stack *stack;
        const void *site;
    };
};

struct task {
    struct past *past;     /* includes its own events only up to its last release */
    struct past *finished; /* of the work that this thread has picked up since it last acted */
    struct stamp stamp;    /* its last event; it borrows an actor id for its first */
    bool has_unreleased_events;
    bool has_asked_identity; /* by omp_get_thread_num, pthread_self or the like */
    uint64_t serial;         /* never reused */
    struct task_origin origin;
    struct task_origin work; /* the innermost that any thread may pick up; else of kind TASK_MAIN */
    const void *frame;       /* the stack below this is the task's own; NULL for a thread */
    struct task_scope *scope; /* its place in a team, or NULL: see team.h */
};

enum { TASK_MAX_HOLDS = 4 };

/* One unbroken possession of a lock. */
struct lock_hold {
    uintptr_t lock;
    uint32_t serial; /* among this thread's holds */
    bool is_shared;  /* a read lock */
};

struct lock_set {
    unsigned count;
    struct lock_hold holds[TASK_MAX_HOLDS]; /* the outermost ones */
};

/* A thread of the program. */
struct task_thread {
    struct task *task;        /* the one that it is running */
    uint64_t changes;         /* grows when it releases, learns news, or switches tasks */
    uint32_t serial;          /* from 1, never reused */
    const void *region_frame; /* where it entered its outermost parallel region, or NULL */
    uint64_t standing_key;    /* if not 0, it is acquired before anything that the thread does */
    struct lock_set locks;
    bool has_asked_identity; /* in any task, since it entered its outermost region */
    /* Some of its synchronisation is unseen. It hands order on, but makes no events. */
    bool is_unchecked;

    struct task own;
    bool starts_in_sanitizer; /* whose malloc cannot be called until the program's routine runs */
    uint32_t hold_count;
    uint64_t task_count;
    volatile bool is_busy; /* in this model's code, which a signal handler must not enter again */
};

struct task_tracking {
    atomic_bool is_on; /* synchronisation is being seen, since the program has several threads */
    atomic_uint threads_created;     /* by the program, and not by an OpenMP runtime */
    atomic_bool has_given_up;        /* some order was missed, so all threads are unchecked */
    atomic_bool skips_early_threads; /* they may be an OpenMP runtime's */
    pthread_t main_thread;
    /* Open teams, and threads that have not been joined. It has a cache line of its own, since each
     * region writes it, while each hook reads the fields above. */
    _Alignas(64) atomic_uint unjoined_count;
};

extern struct task_tracking task_tracking;

/* NULL until the thread is first seen. */
extern _Thread_local struct task_thread *task_thread;

/* False while all other threads' events so far come before the calling thread's, and all their
 * later ones after it. An event need then be neither recorded nor checked. */
static inline bool tasks_are_concurrent(void)
{
    return PEEK(task_tracking.unjoined_count) > 0 && PEEK(task_tracking.is_on);
}

/* The calling thread's record. NULL if order is not tracked, or not for this thread, as for the MPI
 * library's own. A thread that is first seen here comes after all events so far. */
struct task_thread *task_thread_self(void);

/* An explicit task is a function of its own, and cannot use a number that its thread got before. */
static inline bool task_may_know_thread(const struct task_thread *thread)
{
    return thread->task->origin.kind == TASK_EXPLICIT ? thread->task->has_asked_identity
                                                      : thread->has_asked_identity;
}

/* A plain value, to be copied and kept. */
struct task_event {
    struct stamp stamp; /* its time is 0 if nothing is known: it then precedes everything */
    uint64_t task;      /* the serials of its task and of the thread that ran it */
    uint32_t thread;
    bool has_asked_identity; /* as task_may_know_thread */
    struct task_origin origin;
    struct lock_set locks;
};

/* A new event of the calling thread. It takes a lock only for a task's first. */
struct stamp task_stamp(void);
void task_event(struct task_event *event);

/* What the calling thread's last event follows, apart from its own task's events. A caller that
 * keeps it must retain it under order_lock. */
struct clock *task_known(void);

enum task_relation {
    TASKS_UNORDERED, /* neither ordered nor exclusive, as far as was seen */
    TASKS_EXCLUSIVE, /* both hold one lock; this run ordered them by it, another may not */
    TASKS_HANDED_ON, /* ordered in this run by locks or messages, as through a flag or a queue */
    TASKS_ORDERED,
};

/* An earlier event against the calling thread now. Two tasks may be unordered though one thread ran
 * both: that thread's stack and thread-local variables would then differ in another run. */
enum task_relation task_relation(const struct task_event *earlier);

/* Whether the calling thread has held some lock without a break since its event. */
bool task_has_held_lock_since(const struct task_event *earlier);

/* All that a thread did or knew before it releases a key, such as an address, precedes what another
 * does after acquiring it. Release before the program's operation, and acquire after it. */
void task_release(uint64_t key);
void task_acquire(uint64_t key, enum order_strength strength);

/* Never NULL, but may have no frames. */
const struct stack *task_origin_stack(struct task_origin origin);
/* "the thread", "the section", ... */
const char *task_kind_name(enum task_kind kind);

/* The rest is for the code that follows the program's synchronisation. */

/* Makes all threads unchecked for good, and tells the user why. */
void tasks_give_up(const char *reason);

/* The record for a thread, which takes over `past`. NULL if memory ran out. */
struct task_thread *task_thread_make(struct task_origin origin, struct past *past);
void task_thread_discard(struct task_thread *thread);
/* Makes it the calling thread's. With NULL, the thread is ignored. */
void task_thread_begin(struct task_thread *thread);
bool task_thread_is_ignored(void);
/* The key that a thread releases when it ends. */
uint64_t task_thread_key(uintptr_t handle);

/* A new reference to all that the calling thread has done and knows. */
struct past *task_share(struct task_thread *thread);
/* Returns the task that the thread ran before. */
struct task *task_switch(struct task_thread *thread, struct task *task);
/* Gives up the task's id and references, but for that to its whole past, which is returned. */
struct past *task_finish(struct task *task);

static inline void task_note_identity(struct task_thread *thread)
{
    thread->has_asked_identity = thread->task->has_asked_identity = true;
}

static inline uint64_t task_serial(const struct task_thread *thread, uint64_t count)
{
    return (uint64_t)thread->serial << 40 | count;
}

static inline uint64_t task_next_serial(struct task_thread *thread)
{
    return task_serial(thread, ++thread->task_count);
}

/* After a lock was taken, and before it is given back. */
void task_lock(uintptr_t lock, bool is_shared);
void task_unlock(uintptr_t lock);
