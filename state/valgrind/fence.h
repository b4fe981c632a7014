/* While an operation owns a buffer, memcheck is told that its data is not addressable. Any touch by
 * the program is then an error at its own line. */
#pragma once

#include "state/pending/pending_buffer.h"

/* Does nothing for a buffer that is too large, too scattered or not addressable. */
void fence_raise(struct pending_buffer *pending_buffer);

/* Gives the data its definedness back. The fence is still found until it is forgotten, so that
 * errors which another thread has just made can be explained. */
void fence_lower(struct pending_buffer *pending_buffer);
void fence_forget(struct pending_buffer *pending_buffer);

/* Is there a fence around a buffer that the program may read? */
bool fence_guards_readable(void);

/* definedness_read for bytes that may be behind fences. */
bool fence_read_through(const char *address, size_t size, unsigned char *bits);

/* A copy of what is known of a fence that an access ran into. */
struct fence_hit {
    struct pending_buffer pending_buffer;
    uintptr_t address;  /* the first byte that was touched behind it */
    bool covers_access; /* no byte of the access lies outside it */
    bool is_explained;  /* another rule has reported this buffer */
    int64_t element, element_count;
    const char *type_name; /* NULL if the element is not known */
};

/* Finds the fence, one around a buffer that MPI writes if there is one. */
bool fence_find(uintptr_t address, size_t size, struct fence_hit *hit);
/* Keeps the other rules quiet about the buffers there. */
void fence_mark_reported(uintptr_t address, size_t size);
