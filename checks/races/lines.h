/* Call stacks by their lines of source, so that the copies which a compiler makes of one call count
 * as one. Without lines, all calls of one function do. Hold peers_lock. */
#pragma once

#include "base/json.h"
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

/* The first frame of the program's own that has a line, or else the first of all. */
const json_t *lines_innermost_own(const json_t *frames);
