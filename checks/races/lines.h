/* Call stacks by their lines of source, so that the copies which a compiler makes of one call count
 * as one. Without lines, all calls of one function do. Hold peers_lock. */
#pragma once

#include "state/races/receive_site.h"

enum { LINES_MAX_FRAMES = 48 };

/* All are hashes. */
struct lines {
    const struct stack *stack;
    uint64_t whole;
    uint64_t innermost; /* of the program's own frames */
    uint64_t frames[LINES_MAX_FRAMES];
    unsigned count;
    UT_hash_handle hh;
};

const struct lines *lines_of(const struct stack *stack);
const struct lines *lines_of_kind(const struct sender_site *kind);

/* How many of the first one's frames the second has too. */
unsigned lines_in_common(const struct lines *first, const struct lines *second);

/* Whether the source text suggests that the named receive's rank depends on the wildcard's. */
bool lines_pass_on_source(const struct receive_site *wildcard, const struct receive_site *named);
