/* The hooks on a program's synchronisation. A process may have several definitions of one name, in
 * several versions or copies of a library, so each hook has an entry point for each of a few. */
#pragma once

#include "state/order/team.h"
#include "state/order/trail.h"
#include "state/thread.h"

enum hook_reach {
    REACH_LIBC,
    REACH_OPENMP,      /* in any runtime */
    REACH_GOMP,        /* in libgomp only, since the others tell OMPT */
    REACH_GOMP_REGION, /* the same, and needed before there is a second thread */
};

enum { HOOK_TARGETS = 4 };

/* What an entry point stands for. */
struct hook_target {
    void *function;
    /* Of the same libgomp. */
    int (*max_threads)(void);
    int (*team_size)(void);
};

struct hook_call {
    const struct hook_target *target;
    const void *site, *frame;
    unsigned word_count;
    uintptr_t words[12];
};

typedef uintptr_t hook_handler(struct hook_call *call);

struct hook {
    const char *name;
    hook_handler *handler;
    enum hook_reach reach;
    void *entries[HOOK_TARGETS];
    struct hook_target *targets;
};

void hooks_define(const struct hook *table, size_t count);
/* NULL if there is none. */
const struct hook *hook_named(const char *name);
const struct hook *hook_with_entry(const void *entry);

/* Makes the real call, with the words as they are now. */
static ALWAYS_INLINE uintptr_t hook_forward(const struct hook_call *call)
{
    typedef uintptr_t word;
    const word *w = call->words;
    if (call->word_count == 6)
        return ((word(*)(word, word, word, word, word, word))call->target->function)(
            w[0], w[1], w[2], w[3], w[4], w[5]);
    return ((word(*)(word, word, word, word, word, word, word, word, word, word, word,
                     word))call->target->function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7],
                                                   w[8], w[9], w[10], w[11]);
}

/* ThreadSanitizer does not see how libgomp hands our records from one thread to another. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define HANDED_OVER(record) __tsan_release((void *)(record))
#define TAKEN_OVER(record) __tsan_acquire((void *)(record))
#else
#define HANDED_OVER(record) (void)(record)
#define TAKEN_OVER(record) (void)(record)
#endif

static inline bool hook_is_inside_mpi(void)
{
    return this_thread && PEEK(this_thread->is_inside_mpi);
}

/* The calling thread, if what it does now is the program's doing and is followed. */
static inline struct task_thread *hook_thread(void)
{
    struct task_thread *thread = hook_is_inside_mpi() ? NULL : task_thread_self();
    return thread && !thread->is_busy ? thread : NULL;
}

/* The same for a hook that is about to make the real call. */
static ALWAYS_INLINE struct task_thread *hook_begin(enum point_kind kind)
{
    struct task_thread *thread = hook_thread();
    if (thread)
        trail_note(kind);
    return thread;
}

/* The same, if the thread is in a team of several. */
static ALWAYS_INLINE struct task_thread *hook_begin_in_team(void)
{
    struct task_thread *thread = hook_begin(POINT_SYNC);
    return team_scope(thread) ? thread : NULL;
}

// NOLINTBEGIN(readability-redundant-declaration)
#define HOOK(name, handler, words, reach) hook_handler hook_##handler;
#include "interpose/threads/hooks.inc"
// NOLINTEND(readability-redundant-declaration)
