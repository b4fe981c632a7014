/* The interface between libmpiguard.so and a back end, which exports only this one function. */
#pragma once

#include <stdatomic.h>

struct allocator_link;
struct signal_link;
struct thread_link;

struct shim_services {
    /* The MPI library's own definition, past any other tool, or NULL. */
    void *(*find_in_library)(const char *name);
    struct allocator_link *allocator;
    struct signal_link *signals;
    struct thread_link *threads;
    const char *folder; /* of the shim: the installed tree, in which a back end need not lie */
    /* Set, at any time, if the program refers to an MPI function that has no wrapper. */
    atomic_bool *uses_unknown_function;
};

struct backend_services {
    /* Where the program's calls of `name` should go. `next` is where they would go without us. */
    void *(*wrap)(const char *name, void *next);
    /* Runs at exit, after the program's own handlers and destructors. Returns the status to use. */
    int (*finish)(int status);
    /* Runs first at _exit, and in a forked child too. Async-signal-safe. */
    void (*before_exit)(int status);
    /* Runs instead of `finish` at _exit and exec, and in a forked child. Async-signal-safe. */
    void (*leave)(int status);
};

/* Returns NULL, and says why, if the back end cannot run. */
typedef const struct backend_services *backend_attach_function(const struct shim_services *shim,
                                                               const char **failure);

#define BACKEND_ATTACH_SYMBOL "mpiguard_backend_attach"
