/* Which bytes memcheck counts as written. Call these only if memcheck_is_running(). */
#pragma once

#include "state/datatype/region.h"
#include "symbols/stack.h"

/* Unlike RUNNING_ON_VALGRIND, false under callgrind and the other tools. */
bool memcheck_is_running(void);

/* Copies the V bits of `size` bytes: 0 for a defined byte, 0xff for a wholly undefined one. Unlike
 * VALGRIND_GET_VBITS it also works on a poisoned buffer. False if a byte is not addressable. */
bool definedness_read(const void *address, size_t size, unsigned char *bits);

enum definedness { BYTES_DEFINED, BYTES_PARTLY_DEFINED, BYTES_UNDEFINED };

/* Visits the ranges of equal definedness, in order. False if `visit`, which may be NULL, returned
 * false, or if memory that is not addressable ended the walk. */
typedef bool definedness_visitor(char *address, size_t size, enum definedness, void *context);
bool definedness_walk(char *address, size_t size, definedness_visitor *visit, void *context);

/* Something that memcheck cannot see, such as another rank, wrote the first `bytes` of the data. */
void definedness_mark_written(struct region region, int64_t bytes);
/* These bytes arrived in a message, and were undefined at its sender. */
void definedness_mark_received_unwritten(char *address, size_t size);

enum origin_kind { ORIGIN_UNKNOWN, ORIGIN_HEAP, ORIGIN_STACK, ORIGIN_RECEIVED };

struct origin {
    enum origin_kind kind;
    const char *label;         /* for a related stack, such as "allocated here" */
    const struct stack *stack; /* NULL if unknown */
};

/* Where an undefined byte came from, through any copies. Takes about a millisecond. */
struct origin definedness_origin(const void *address);

struct memcheck_message;
/* The origin that a message names for an undefined value. */
struct origin definedness_origin_in(const struct memcheck_message *message);

/* The undefined bytes of a message, in a form that is small enough to be sent beside it. */
enum { UNDEFINED_RUNS_MAX = 15 };

/* `repeats` runs of `length` undefined bytes, `stride` apart, by offset in the packed data. */
struct undefined_run {
    int64_t offset, length, stride, repeats;
};

/* What does not fit is left out, and so counts as defined at the receiver. */
struct undefined_runs {
    int64_t run_count;
    struct undefined_run runs[UNDEFINED_RUNS_MAX];
};

/* Returns how many bytes of `undefined` must be sent: 0 if the whole region is defined. */
size_t undefined_runs_find(struct region region, struct undefined_runs *undefined);
