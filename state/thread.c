#include "state/thread.h"

#include "base/lock.h"
#include "report/flight/calls.h"
#include "report/flight/file.h"
#include "state/lifecycle.h"
#include "symbols/symbols.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Thread_local struct thread *this_thread;
atomic_uint thread_count;

static _Atomic(struct thread *) first;
static struct lock list_lock;
static pthread_key_t end_key;
static pthread_once_t end_key_once = PTHREAD_ONCE_INIT;

/* A later destructor of this thread may call MPI; it then registers anew. */
static void note_end(void *record)
{
    struct thread *thread = record;
    this_thread = NULL;
    thread->flight->id = 0;
    thread->has_ended = true;
}

static void make_end_key(void)
{
    pthread_key_create(&end_key, note_end);
}

/* The thread that starts MPI is known by its record, which must never pass to another. */
static struct thread *find_reusable(void)
{
    struct thread *thread = first;
    while (thread && (!thread->has_ended || thread == lifecycle.main_thread))
        thread = thread->next;
    return thread;
}

static struct thread *add_record(void)
{
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread || !(thread->flight = flight_add_thread())) {
        free(thread);
        return NULL;
    }
    thread->next = first;
    first = thread;
    return thread;
}

struct thread *thread_register(void)
{
    symbols_prepare_thread();
    stack_prepare_thread();
    pthread_once(&end_key_once, make_end_key);
    int cancel_state; /* a new record is written to a file, under the lock */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lock_acquire(&list_lock);
    struct thread *thread = find_reusable() ?: add_record();
    if (thread) {
        thread->current = NULL;
        thread->suspended = NULL;
        thread->is_inside_mpi = false;
        thread->has_ended = false;
        thread->number = ++thread_count;
        thread->id = pthread_self();
        memset(thread->flight, 0, sizeof *thread->flight);
        thread->flight->number = (int)thread->number;
        thread->flight->id = gettid();
    }
    lock_release(&list_lock);
    pthread_setcancelstate(cancel_state, NULL);
    pthread_setspecific(end_key, thread);
    this_thread = thread;
    return thread;
}

struct thread *thread_first(void)
{
    return first;
}

uint64_t thread_total_calls(void)
{
    uint64_t total = 0;
    for (const struct thread *thread = first; thread; thread = thread->next)
        total += PEEK(thread->call_count);
    return total;
}

struct past_call thread_last_call(const struct thread *thread)
{
    struct flight_call calls[FLIGHT_CALLS];
    return flight_list_calls(thread->flight, thread->call_count, calls)
               ? (struct past_call){calls[0].function, calls[0].site}
               : (struct past_call){0};
}
