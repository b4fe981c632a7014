/* The type that a buffer argument points to, according to the calling statement. Heap memory has
 * no declared type, so this is all that is known of it. */
#pragma once

#include "state/call.h"
#include "state/memory/source_type.h"
#include "state/memory/statement.h"

struct pointee {
    const struct source_type *type; /* NULL if unknown */
    char *expression;               /* the argument; NULL if it cannot be told apart */
    struct statement *statement;    /* NULL if the source cannot be read */
    /* An optimiser may merge the calls of several statements, and name any one of them. So there
     * the statement counts only for calls with this datatype argument. Otherwise NULL. */
    char *only_for_datatype;
};

static inline bool pointee_is_proven(const struct pointee *pointee)
{
    return pointee->statement && pointee->statement->is_proven;
}

/* Never NULL. The answer is never freed. */
const struct pointee *pointee_of(struct call *call, const struct buffer *buffer);

/* What `text` points to, if it is a variable with subscripts and members, or in C its address, a
 * sum that starts with it, or a vector's data(). NULL for anything else, such as a cast. The text
 * has no blanks. libdw must be locked. */
const struct source_type *expression_pointee(struct code_site *site, int line, const char *text);
