/* What the calling statement says that a buffer argument points to. Heap memory has no other type.
 */
#pragma once

#include "state/call.h"
#include "state/memory/shapes.h"
#include "state/memory/statement.h"

struct pointee {
    const struct shape *shape;   /* NULL if unknown */
    char *expression;            /* the argument; NULL if it cannot be told apart */
    struct statement *statement; /* NULL if the source cannot be read */
    /* An optimiser may merge the calls of several statements, and name any one of them. So there
     * the statement speaks only for calls with this datatype argument. Otherwise NULL. */
    char *only_for_datatype;
};

static inline bool pointee_is_proven(const struct pointee *pointee)
{
    return pointee->statement && pointee->statement->is_proven;
}

/* Never NULL. The answer lasts for good. */
const struct pointee *pointee_of(struct call *call, const struct buffer *buffer);
