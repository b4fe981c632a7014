/* Memory that MPI holds beyond one call, indexed by address. */
#pragma once

#include "state/call.h"

enum pending_kind {
    PENDING_OPERATION, /* a buffer of an operation that is under way */
    PENDING_WINDOW,
    PENDING_BSEND_BUFFER,
};

/* The index keeps these apart, so that a send need not look at other sends. */
enum buffer_usage {
    USAGE_READ,
    USAGE_WRITTEN,
    USAGE_RMA_READ,
    USAGE_RMA_WRITTEN,
    USAGE_WINDOW,
    USAGE_BSEND_BUFFER,
    USAGE_COUNT,
};

#define USAGE_BIT(usage) (1U << (usage))

enum { WATCHED_BYTES = 32 };

struct byte_watch {
    uint8_t length;
    uint32_t changed; /* a bit for each byte */
    char seen[WATCHED_BYTES];
};

struct pending_buffer {
    enum pending_kind kind;
    enum access access;
    struct region region;
    uintptr_t low, high; /* its first byte, and one past its last */
    const struct function *function;
    const struct stack *stack;
    const char *parameter; /* "buf" */
    struct thread *thread;
    bool is_rma;         /* an origin or result buffer, whose overlaps the RMA rules judge */
    bool is_partitioned; /* the program may touch partitions that are not marked ready */
    bool is_reported;    /* already the subject of a finding, so other rules keep quiet */
    bool is_gone;        /* its memory was released, and must not be read */
    struct pending_buffer *next; /* of the same owner */

    atomic_bool is_resting; /* it holds nothing now, and no look-up visits it */

    struct saved_definedness *saved_definedness; /* see state/valgrind/ */

    const uintptr_t *frame_slot; /* see checks/memory/ */
    uintptr_t frame_return;

    bool has_checksum; /* see checks/overlap/ */
    uint64_t checksum;
    struct byte_watch watch;

    uint8_t usage, size_class; /* the rest is the index's own */
    struct pending_buffer *next_in_cell, **link_in_cell;
};

/* Adds a hold to the index and to the front of `*owner`. It keeps the region's type alive.
 * NULL if the region is empty, or if memory ran out. */
struct pending_buffer *pending_buffer_add(struct pending_buffer **owner, enum pending_kind kind,
                                          struct call *call, const char *parameter,
                                          struct region region, enum access access);
/* Takes one hold out of the index and frees it. The caller has unlinked it from its owner. */
void pending_buffer_remove(struct pending_buffer *pending_buffer);

/* Visits the holds whose span meets [low, high), until `visit` returns false. The index is locked
 * meanwhile. Any thread may call this, also from inside free(). So `visit` must not report, take a
 * lock, or add or remove a hold: it copies what it needs. A call from inside `visit` visits
 * nothing. */
void pending_visit(uintptr_t low, uintptr_t high,
                   bool (*visit)(struct pending_buffer *, void *context), void *context);
/* The SHELF_BITs of the shelves that are not empty. */
unsigned pending_usages(void);

/* Like holds_visit, but only on the shelves in a set of SHELF_BITs. */
void pending_visit_usages(unsigned usages, uintptr_t low, uintptr_t high,
                          bool (*visit)(struct pending_buffer *, void *context), void *context);
