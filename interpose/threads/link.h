/* Joins the shim's few hooks on threads to a back end. All the others lie in the back end, which
 * binds imports to them when a program turns out to have threads. */
#pragma once

#include "base/elf_object.h"

enum { MAX_OMPT_RUNTIMES = 4 };

typedef int ompt_set_callback_function(int event, void *callback);

struct thread_client {
    /* On the creating thread. What it returns goes to one of the next two. */
    void *(*prepare_thread)(const void *routine, const void *return_address, const void *frame);
    void (*begin_thread)(void *prepared, const void *routine, const void *argument);
    void (*discard_thread)(void *prepared);
    void (*end_routine)(void);
    /* Before the constructors of an object that has just been loaded. */
    void (*bind_late_object)(const struct elf_object *object);
    void (*connect_ompt)(ompt_set_callback_function *set_callback);
};

struct thread_link {
    _Atomic(const struct thread_client *) client;
    size_t initial_objects;                       /* that the process started with */
    __typeof__(dl_iterate_phdr) *iterate_objects; /* which leaves out a back end's libraries */
    /* Of each running OpenMP runtime that has us as its tool. */
    _Atomic(ompt_set_callback_function *) ompt[MAX_OMPT_RUNTIMES];
};

/* In the shim. */
extern struct thread_link thread_link;
