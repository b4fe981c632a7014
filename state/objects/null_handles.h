/* Where the program may have got a null handle from: for each kind, the last call that failed to
 * make one or made none, and the last call that freed one. */
#pragma once

#include "state/descriptors.h"

struct null_source {
    const struct function *function; /* NULL if there has been none */
    const struct stack *stack;
    int error;       /* MPI_SUCCESS if the call did not fail */
    char cause[200]; /* the file's name, or why a successful call made no object; or "" */
};

struct null_sources {
    struct null_source maker;
    const struct function *freer; /* NULL unless it came after the maker */
    const struct stack *freed_at;
};

/* For a call that has failed, and for one that has returned the null handle of `kind`. */
void null_handles_note_failure(struct call *call);
void null_handles_note_result(struct general *general, enum object_kind kind);
void null_handles_note_free(struct call *call, enum object_kind kind);

struct null_sources null_handles_sources(enum object_kind kind);

/* The stack of the thread's last call that failed, if it has made few calls since; or NULL. */
const struct stack *null_handles_recent_failure(void);
