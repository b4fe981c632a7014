/* What code from `mpiguard cc` shares with libmpiguard.so and a back end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each load and store in the program has one of these, which it consults inline before it calls us;
 * see interpose/instrument/x86_64/probes.s. All zeroes make it call. */
struct probe {
    /* An access that starts in this range needs no attention. */
    uintptr_t quiet_low, quiet_size;
    /* An access at `next`, unless that is `stop`, only moves `next` on by `stride`. */
    uintptr_t next, stop, stride;
    struct probe *next_quiet; /* NULL unless it is in the list of quiet probes */
};

/* What the compiler has told of an access. Built programs rely on the numbers. */
enum access_kind {
    ACCESS_IS_UNKNOWN, /* it may be atomic */
    ACCESS_IS_PLAIN,
    ACCESS_IS_VOLATILE, /* or an atomic load */
    /* These only give order, and have no stack. A fence has the address 0. */
    ACCESS_IS_SYNC, /* an operation on a lock */
    ACCESS_WILL_WRITE_FLAG,
    ACCESS_WILL_READ_FLAG,
    ACCESS_HAS_READ_FLAG,
    ACCESS_STARTS_THREADS,
};

struct program_access {
    uintptr_t address;
    size_t size;
    bool is_store;
    struct probe *probe; /* NULL for memcpy and the like */
    const void *return_address, *frame;
    enum access_kind kind;
};

struct probe_handlers {
    void (*access)(const struct program_access *access);
    /* Instrumented code is about to be unloaded, with its probes. */
    void (*unload)(void);
};

/* Kept by libmpiguard.so, since instrumented code runs before a back end is chosen. */
struct instrument_link {
    const struct probe_handlers *_Atomic handlers;
    /* Whether the code has started a thread or a parallel region. */
    _Atomic bool has_threads;
    /* Lets the probe pass accesses that start in [low, low + size), until wake_probes. */
    void (*quieten)(struct probe *probe, uintptr_t low, uintptr_t size);
    void (*wake_probes)(void);
    /* Does this code belong to a program or library with instrumented parts? */
    bool (*covers)(const void *code);
};
