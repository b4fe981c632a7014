/* While an operation owns a buffer, the buffer is poisoned: memcheck is told that its data is not
 * addressable. Any load or store by the program is then an error at its own line. */
#pragma once

#include "base/vector.h"
#include "state/datatype/region.h"
#include "state/pending/pending_buffer.h"

/* Poisoning makes memcheck forget which bytes were defined, so that is kept here. */
struct poisoned_range {
    uintptr_t low, high;
    bool was_undefined;
};

struct poison {
    VECTOR(struct poisoned_range) ranges; /* once applied, sorted and without overlap */
    bool is_applied;
    bool has_finding; /* an access to it has been reported */
};

/* Takes over the plan's ranges, unless it returns false because memory ran out. */
bool poison_apply(struct pending_buffer *pending, struct poison plan);
/* Gives the data its definedness back. poison_find still finds it until poison_forget, so that
 * errors which another thread has just made can be explained. */
void poison_lift(struct pending_buffer *pending);
void poison_forget(struct pending_buffer *pending);

/* Is any buffer poisoned that the program is allowed to read? */
bool poison_covers_send_buffer(void);

/* VALGRIND_GET_VBITS, as if nothing were poisoned. False if a byte is not addressable. */
bool poison_read_bits(const char *address, size_t size, unsigned char *bits);

/* A poisoned buffer that an access ran into. */
struct poison_hit {
    struct pending_buffer pending; /* a copy */
    bool covers_access;            /* no byte of the access lies outside it */
    bool is_explained;             /* another rule has reported this buffer */
    struct element element;        /* the first that was accessed; `basic` is NULL if unknown */
    int64_t element_count;
};

/* Prefers a buffer that MPI writes to one that it only reads. */
bool poison_find(uintptr_t address, size_t size, struct poison_hit *hit);
/* Keeps the other rules quiet about the poisoned buffers there. */
void poison_mark_reported(uintptr_t address, size_t size);
