/* What is known of each thread that has called MPI. The record of one that has ended stays
 * readable, and serves a later thread. */
#pragma once

#include "state/call.h"

#include <pthread.h>

enum { THREAD_HISTORY_LENGTH = 32 };

struct past_call {
    const struct function *function;
    const void *return_address;
};

struct thread {
    _Atomic(struct call *) current; /* the innermost checked call in progress, or NULL */
    atomic_bool is_inside_mpi; /* so MPI calls are the library's or ours; false in a callback */
    struct call *suspended;    /* the call whose callback is running; `current` is NULL meanwhile */
    atomic_bool has_ended;
    atomic_uint number; /* from 1, in the order of their first calls */
    pthread_t id;
    _Atomic uint64_t call_count;
    struct past_call history[THREAD_HISTORY_LENGTH]; /* call n is at n % THREAD_HISTORY_LENGTH */
    struct thread *next;
    struct request_arrays *request_arrays;
    struct scratch *spare_scratch; /* left by its last call on several requests */

    /* Why the library might refuse an argument of the call that has this address and count. */
    const struct call *doubted_call;
    uint64_t doubted_call_count;
    char doubt[256];
};

/* Another thread's descriptor lies on its stack and may vanish, but its history stays readable.
 * The function is NULL if its first call is not to be seen yet. */
static inline struct past_call thread_last_call(const struct thread *thread)
{
    const struct past_call *last =
        &thread->history[(thread->call_count - 1) % THREAD_HISTORY_LENGTH];
    return (struct past_call){__atomic_load_n(&last->function, __ATOMIC_RELAXED),
                              __atomic_load_n(&last->return_address, __ATOMIC_RELAXED)};
}

static inline void thread_note_call(struct thread *thread, const struct call *call)
{
    uint64_t number = PEEK(thread->call_count);
    struct past_call *entry = &thread->history[number % THREAD_HISTORY_LENGTH];
    __atomic_store_n(&entry->function, call->function, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->return_address, call->return_address, __ATOMIC_RELAXED);
    atomic_store_explicit(&thread->call_count, number + 1, memory_order_release);
}

/* NULL until this thread's first MPI call. */
extern _Thread_local struct thread *this_thread;

struct thread *thread_register(void);
struct thread *thread_first(void);
uint64_t thread_total_calls(void);

/* How many threads have called MPI so far. */
extern atomic_uint thread_count;
