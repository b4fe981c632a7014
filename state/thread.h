/* What is known of each thread that has called MPI. The record of one that has ended stays
 * readable, and serves a later thread. */
#pragma once

#include "state/call.h"

#include <pthread.h>

struct thread {
    _Atomic(struct call *) current; /* the innermost checked call in progress, or NULL */
    atomic_bool is_inside_mpi; /* so MPI calls are the library's or ours; false in a callback */
    struct call *suspended;    /* the call whose callback is running; `current` is NULL meanwhile */
    atomic_bool has_ended;
    atomic_bool is_exempt; /* its calls need no check against other threads: see threads_enter */
    atomic_uint number;    /* from 1, in the order of their first calls */
    pthread_t id;
    _Atomic uint64_t call_count;
    struct flight_thread *flight;   /* its last calls: see state/recorder.h */
    struct thread_call *noted_call; /* of `current`, or NULL: see pending/recent_uses.h */
    struct thread *next;
    struct request_arrays *request_arrays;
    struct scratch *spare_scratch; /* left by its last call on several requests */

    /* Why the library might refuse an argument of the call that has this address and count. */
    const struct call *doubted_call;
    uint64_t doubted_call_count;
    char doubt[256];
};

/* Another thread's descriptor lies on its stack and may vanish, but its last calls stay readable.
 * The function is NULL if its first call is not to be seen yet. */
struct past_call {
    const struct function *function;
    const void *return_address;
} thread_last_call(const struct thread *thread);

/* NULL until this thread's first MPI call. */
extern _Thread_local struct thread *this_thread;

struct thread *thread_register(void);
struct thread *thread_first(void);
uint64_t thread_total_calls(void);

/* How many threads have called MPI so far. */
extern atomic_uint thread_count;
