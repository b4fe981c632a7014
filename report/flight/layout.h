/* The flight recorder of one rank, as it lies in memory and in its file. The rank stores into a
 * shared mapping, so the kernel keeps the file current however the process ends.
 *
 * Pointers are those of the rank. To a reader they are numbers, which the notes at the end of the
 * file turn into names and places. */
#pragma once

#include "symbols/stack.h"

#include <stdbool.h>
#include <sys/stat.h>

#define FLIGHT_SUFFIX ".flight"
#define FLIGHT_MAGIC "mpiguard flight"

enum {
    FLIGHT_VERSION = 1,
    FLIGHT_THREADS = 64,
    FLIGHT_COMMUNICATORS = 160,
    FLIGHT_RING_LENGTH = 32,
    FLIGHT_REPEAT_BITS = 4,
    FLIGHT_CALLS = FLIGHT_RING_LENGTH + (1 << FLIGHT_REPEAT_BITS),
};

/* Which arguments of a call are recorded. */
enum flight_form {
    FLIGHT_SENDS = 1 << 0,    /* peer, tag */
    FLIGHT_RECEIVES = 1 << 1, /* source, receive_tag */
    FLIGHT_ROOT = 1 << 2,     /* peer */
    FLIGHT_TARGET = 1 << 3,   /* peer */
    FLIGHT_REQUESTS = 1 << 4, /* their number, in peer */
    FLIGHT_ON_COMMUNICATOR = 1 << 5,
    FLIGHT_POLL = 1 << 6,
    FLIGHT_QUERY = 1 << 7,
};

struct flight_call {
    uint64_t number; /* among its thread's calls, from 1 */
    const struct function *function;
    const void *site;          /* the program's own frame, also behind a language binding */
    const struct stack *stack; /* of a poll that has come many times */
    uint64_t communicator;     /* the handle */
    int32_t peer, tag, source, receive_tag;
    uint32_t times;    /* of a poll or query: since the last other call */
    uint16_t position; /* of the ring at that time */
    uint16_t form;
};

/* How far a thread has got. Neither polls nor queries take it any further. */
struct flight_moment {
    uint64_t position; /* of its ring */
    uint64_t call;     /* the number of the one that it is in, or FLIGHT_POLLING, or 0 */
};

#define FLIGHT_POLLING UINT64_MAX

/* A thread's stack, which says something only while the moment lasts. */
struct flight_sample {
    struct flight_moment moment;
    int32_t thread_id;
    uint32_t depth;
    char activity[40]; /* "computing", "blocked in read", or "" */
    const void *frames[STACK_MAX_DEPTH];
};

struct flight_thread {
    _Alignas(4096) uint64_t open_call; /* the number of the call in progress, or 0 */
    uint64_t position;                 /* how many calls the ring has taken */
    int32_t id, number;                /* the kernel's and ours; 0 once the thread has ended */

    /* Kept by the watcher, so that a call reads no clock. */
    struct flight_moment timed_moment;
    uint32_t tenths;    /* of a second, for which that has lasted */
    uint8_t is_polling; /* as long as the ring stays at `watched_position` */
    uint64_t watched_position;

    /* A ring, and after it the polls and queries, which have one entry for each site. */
    _Alignas(64) struct flight_call calls[FLIGHT_CALLS];
    struct flight_sample sample;
};

struct flight_communicator {
    uint64_t id; /* the same on all members; 0 if the row is free */
    uint64_t handle, collective_count;
    const struct function *creator; /* NULL for MPI_COMM_WORLD */
    const void *site;
    int32_t size;
};

struct flight_header {
    char magic[sizeof FLIGHT_MAGIC];
    uint32_t version;
    uint32_t notes_offset;
    uint32_t thread_count; /* of the slots that have been used */
    int32_t rank, ranks, pid;
    int32_t any_source, any_tag, proc_null, root; /* the library's constants */
    uint64_t answer;                              /* differs in each answer to a question */
    char job[24], host[72];
};

struct flight {
    struct flight_header header;
    struct flight_communicator communicators[FLIGHT_COMMUNICATORS];
    struct flight_thread threads[FLIGHT_THREADS];
};

enum flight_note_kind {
    NOTE_FUNCTIONS = 1, /* the names of an array at `address`, whose items have `size` bytes */
    NOTE_OBJECT,        /* the path of the code at `address` */
    NOTE_SCRIPT_LINE,   /* the path and function of the virtual frame `address` */
    NOTE_COMMAND,
    NOTE_SAMPLE,    /* a struct flight_sample, of a thread that has no slot */
    NOTE_SIGNALLED, /* a struct flight_thread, as a signal from outside has found it */
    NOTE_WAITING,   /* JSON: what the rank waits for, and has pending */
};

/* Its data follows, with a zero byte after each string. */
struct flight_note {
    uint32_t kind, data_size;
    uint64_t address, size;
    uint64_t offset; /* of the place at `address` */
    uint64_t build;  /* of an object; its flight_file_stamp if it has no build id */
};

/* Tells a file without a build id from one that was linked later. */
static inline uint64_t flight_file_stamp(const struct stat *status)
{
    return (uint64_t)(status->st_mtim.tv_sec ^ status->st_mtim.tv_nsec ^ status->st_size) << 32;
}
