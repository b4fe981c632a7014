/* What one thread remembers of the memory that it has given to MPI. */
#pragma once

#include "state/memory/frames.h"
#include "state/memory/storage.h"

#include <string.h>

enum {
    BY_ADDRESS_BITS = 9,
    BY_SITE_BITS = 7,
    RECENT_STORAGE_COUNT = 8,
    FRAME_SET_BITS = 7,
    FRAME_WAYS = 2,
    SCAN_SITE_BITS = 10,
    UNWRITTEN_SITE_COUNT = 16,
    POINTEE_BITS = 8,
    POINTER_BITS = 8,
    SPARE_SITE_BITS = 8,
};

/* A buffer that passed validation with one datatype. That holds until its counter changes. */
struct valid_buffer {
    uint64_t site; /* the call, and which of its buffers */
    uint64_t type_serial;
    const _Atomic uint64_t *counter;
    uint64_t counted;
    const struct stack *stack; /* if it is on the stack, whose layout depends on the callers */
    uint8_t access;
    bool is_scanned;
    uint8_t alignment_mask; /* the bits that were 0 in its address, and must be in any other */

    /* The region that was validated. */
    bool is_run;
    bool has_fresh_pages; /* until a scan shows that it has none */
    const char *address;
    int64_t count;
    uintptr_t low, high;
    /* Where any other region would be valid too; may be empty. */
    uintptr_t object_low, object_high;
    bool object_has_fresh_pages;
};

/* Where a pointer that is not a buffer may point, at one call site, until the counter changes. */
struct valid_pointer {
    uint64_t key;
    uintptr_t low, high;
    const _Atomic uint64_t *counter;
    uint64_t counted;
    unsigned validations;
};

/* Paint in a buffer that is to become another word and its second, or zeros. */
struct repaint {
    struct buffer buffer;
    uint32_t word;
};

/* A call that has sent unwritten data which did not matter. */
struct spare_site {
    const struct stack *stack;
    unsigned count;
};

struct known_frame {
    const struct stack *stack;
    const void *call_frame;
    struct frame frame;
};

struct recent_pointee {
    const void *return_address;
    uintptr_t argument;
    const struct pointee *pointee;
};

struct thread_cache {
    /* A call site may go through many buffers, or through many parts of one. */
    struct valid_buffer valid_by_address[1 << BY_ADDRESS_BITS];
    struct valid_buffer valid_by_site[1 << BY_SITE_BITS];
    uint16_t scans_at_site[1 << SCAN_SITE_BITS];            /* saturating */
    const struct stack *unwritten_at[UNWRITTEN_SITE_COUNT]; /* recent errors */
    struct spare_site spare_sites[1 << SPARE_SITE_BITS];
    bool has_spares;
    VECTOR(struct repaint) repaints; /* of this call's buffers */
    struct valid_pointer pointers[1 << POINTER_BITS];

    uint64_t recent_changes;
    unsigned recent_count, recent_next;
    struct storage recent[RECENT_STORAGE_COUNT];

    uintptr_t stack_low, stack_high;
    struct known_frame frames[1 << FRAME_SET_BITS][FRAME_WAYS];

    struct recent_pointee pointees[1 << POINTEE_BITS];
};

extern _Thread_local struct thread_cache *memory_thread_cache;

struct thread_cache *thread_cache_create(void);

/* NULL if memory has run out. */
static inline struct thread_cache *thread_cache_get(void)
{
    return LIKELY(memory_thread_cache) ? memory_thread_cache : thread_cache_create();
}
