/* The shim's hooks on new threads. They only forward until there is a back end. */
#include "base/arch/processor.h"
#include "base/macros.h"
#include "interpose/signals/link.h"
#include "interpose/threads/link.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

struct thread_link thread_link = {.iterate_objects = dl_iterate_phdr};

struct start {
    void *routine, *argument, *prepared;
};

/* NULL if the thread is to start as it is. */
static struct start *prepare(void *routine, void *argument, const void *return_address,
                             const void *frame)
{
    const struct thread_client *client = thread_link.client;
    struct start *start = client ? malloc(sizeof *start) : NULL;
    if (start)
        *start = (struct start){routine, argument,
                                client->prepare_thread(routine, return_address, frame)};
    return start;
}

static int settle(struct start *start, int error)
{
    if (error) {
        thread_link.client->discard_thread(start->prepared);
        free(start);
    }
    return error;
}

static struct start begin(struct start *record)
{
    struct start start = *record;
    const struct signal_link *signals = signal_hooks_link();
    if (signals->watched)
        signals->in_new_thread();
    thread_link.client->begin_thread(start.prepared, start.routine, start.argument);
    free(record); /* only now, since the program's free may come to a hook */
    return start;
}

static void *start_pthread(void *record)
{
    struct start start = begin(record);
    void *result = ((void *(*)(void *))start.routine)(start.argument);
    thread_link.client->end_routine();
    return result;
}

static int start_c11_thread(void *record)
{
    struct start start = begin(record);
    int result = ((thrd_start_t)start.routine)(start.argument);
    thread_link.client->end_routine();
    return result;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument)
{
    static _Atomic(__typeof__(pthread_create) *) next;
    if (!next)
        next = dlsym(RTLD_NEXT, "pthread_create");
    struct start *start = prepare(routine, argument, __builtin_return_address(0), THIS_FRAME);
    return start ? settle(start, next(thread, attributes, start_pthread, start))
                 : next(thread, attributes, routine, argument);
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    static _Atomic(__typeof__(thrd_create) *) next;
    if (!next)
        next = dlsym(RTLD_NEXT, "thrd_create");
    struct start *start = prepare(routine, argument, __builtin_return_address(0), THIS_FRAME);
    return start ? settle(start, next(thread, start_c11_thread, start))
                 : next(thread, routine, argument);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
