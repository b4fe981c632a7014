/* How the allocator hooks, which live in the shim, are joined to a back end. */
#pragma once

#include "state/memory/heap.h"

/* What the hooks ask of the back end. Any thread may call these, from inside the allocator. */
struct allocator_client {
    /* False if the memory is to be kept for now, and not released. */
    bool (*allow_release)(const struct release *release);
    /* The whole stack if that is affordable, else the return address. */
    heap_site (*capture_site)(const void *return_address, const void *frame);
};

struct allocator_link {
    struct heap *heap;
    /* `thread` is the calling thread's copy of an initial-exec thread-local pointer, which leads to
     * a record with a bool at `inside_offset` that is true inside MPI. */
    void (*connect)(const struct allocator_client *client, const void *thread,
                    size_t inside_offset);
    /* Gives whole stacks to as many small blocks as at the start. */
    void (*renew_stacks)(void);
    /* Paints the part of a block that the library has handed to the program. */
    void (*paint_block)(struct block *block, uintptr_t start, size_t size);
    /* Paints the pages of the stack that earlier calls have used, this far down. The nearest
     * PAINT_STACK_NEAR_BYTES, where its own frame lies, are left to the caller. */
    void (*paint_used_stack)(size_t bytes);
    /* Completes the release of a heap block that the back end has deferred. */
    void (*discard)(uintptr_t start);
};

/* In the shim: called at load if an MPI library is there already, and at the first MPI call. */
struct allocator_link *allocator_activate(void);

/* In the back end: sets `allocator` and `heap`, once the options are read. */
void allocator_connect(struct allocator_link *link);
extern const struct allocator_link *allocator;

/* Part of that, in numpy.c. It does nothing unless mpi4py is loaded. */
void numpy_connect(void);
