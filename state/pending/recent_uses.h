/* What the recent calls of each thread have used: memory, objects and messages. Calls are noted
 * only while several threads or tasks may make them, and the oldest uses are forgotten. */
#pragma once

#include "base/intervals.h"
#include "state/order/task.h"
#include "state/order/trail.h"
#include "state/thread.h"

/* A call of one thread. With no function, it stands for a load or a store. */
struct thread_call {
    const struct function *function;
    const struct stack *stack;
    const struct thread *thread;
    unsigned thread_number;
    struct task_event event;
    struct trail_event trail;
    uint64_t began, ended;  /* in one count for all threads; `ended` is 0 until it returns */
    uint64_t skipped_until; /* no thread has skipped a call between this time and `began` */
    unsigned series;        /* equal in two calls of a thread if it has noted all between them */
};

enum use_kind {
    USE_READ, /* these two have a region, and the others a subject */
    USE_WRITE,
    USE_CALL, /* of the library as a whole, so the subject is NULL */
    USE_HANDLE,
    USE_FREE,
    USE_COLLECTIVE,
    USE_SETTING,
    USE_COMPLETION,
    USE_RECEIVE,
    USE_PROBED_RECEIVE,
};

struct message_pattern {
    int source, tag;
};

struct use_of_call {
    enum use_kind kind;
    const void *subject; /* a record */
    struct region region;
    const char *parameter;
    bool is_handle; /* the memory holds handles of requests, and is no buffer */
    union {
        struct {
            uint64_t key, value; /* what a setting changes, and to what */
        };
        struct {
            struct message_pattern wanted, probed_for, found;
            int64_t found_bytes;
            bool is_locked_since_probe, may_follow_unnoted_probe;
        };
    };
};

struct recent_use {
    struct interval_node node;
    struct use_of_call use;
    struct thread_call *call; /* NULL in a spare record */
};

/* Sets and clears thread.noted_call. The first leaves it NULL if memory ran out. */
void recent_call_begin(struct call *call);
void recent_call_end(struct thread *thread);

/* Says whether this thread notes its present call. Returns whether that differs from its last. */
bool recent_switch(bool is_noted);
/* For a call that is not noted, though it may order other threads' calls that are. */
void recent_skip_call(void);
/* Whether any thread may be in a call that it has not noted. */
bool recent_calls_are_incomplete(void);

/* Forgets the uses of this memory, which is about to become another object. Takes the lock. */
void recent_forget(uintptr_t low, uintptr_t high);

/* The rest needs the lock, under which nothing may be reported or freed on the program's heap. */
void recent_lock(void);
void recent_unlock(void);

/* Notes a use by the calling thread's noted call. False if that only renews an earlier one. */
bool recent_add(const struct use_of_call *use);
/* Forgets the uses of a subject, whose record now serves another object. */
void recent_forget_subject(const void *subject);

struct recent_search {
    const struct intervals *tree;
    uintptr_t low, high;
};

/* The uses of one kind that have the subject of `use`, or whose span meets that of its region. */
struct recent_search recent_search(enum use_kind kind, const struct use_of_call *use);
/* The same for USE_READ or USE_WRITE, and a range. */
struct recent_search recent_search_memory(enum use_kind kind, uintptr_t low, uintptr_t high);

/* NOLINTBEGIN(bugprone-macro-parentheses): `recent` is declared */
#define RECENT_EACH(recent, search)                                                                \
    for (struct recent_use *recent =                                                               \
             (struct recent_use *)intervals_first((search).tree, (search).low, (search).high);     \
         recent;                                                                                   \
         recent = (struct recent_use *)intervals_next(&recent->node, (search).low, (search).high))
/* NOLINTEND(bugprone-macro-parentheses) */
