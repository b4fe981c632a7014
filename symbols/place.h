/* A place is a code location that means the same in every process: an object file and an offset,
 * or a script and a line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct place {
    const char *path;     /* of the object, or of the script; "" if unknown */
    const char *function; /* in a script; NULL for machine code */
    uint64_t offset;      /* a return address as the object's file counts it, or a script's line */
    uint32_t build;       /* place_build of the loaded object; 0 if it has no build id */
};

/* A hash of a build id, and never 0. */
uint32_t place_build(const void *build_id, size_t size);

/* The strings last as long as the object stays loaded. Safe in a signal handler. */
struct place place_of_frame(const void *frame);

/* It changes when an object is unloaded, after which other code may take its addresses. */
uint64_t place_count_unloads(void);

/* A virtual frame, which lets a stack hold a place that has no address in this process: a line of
 * Python, or a frame of another rank. NULL if memory has run out. */
const void *place_as_frame(struct place place);
