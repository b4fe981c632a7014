/* The evidence that ties one finding to another: the same request, buffer, object or call site.
 * Each piece is a key that is equal in every process. */
#pragma once

#include "base/vector.h"

#include <stdint.h>

struct json_t;

enum clue_role {
    CLUE_EXPLAINS, /* findings that follow from this key are consequences of this one */
    CLUE_FOLLOWS,
    CLUE_SHARES, /* findings that share this key have one cause, and the first stands for it */
};

struct clue {
    uint64_t key;
    enum clue_role role;
};

typedef VECTOR(struct clue) clue_list;

/* Strongest first. The caller frees the vector, which is shorter if memory has run out. */
clue_list clues_of(const struct json_t *finding);

/* Adds to a finding what its stacks do not show. `frames` may be empty. */
void clues_add(struct json_t *finding, enum clue_role role, const char *kind,
               const struct json_t *frames);

/* The kind of clue for a send or receive that was not carried out: the rank that made it, its peer
 * and its tag. The last two are CLUE_ANY if they were not valid. */
#define CLUE_LOST_TRANSFER "transfer %d %d %d"
enum { CLUE_ANY = -1 };
/* The kind for an operation that is never completed, with the stack that started it. */
#define CLUE_UNFINISHED "unfinished"
/* The kind for a call that nothing orders with another thread's, with its stack. */
#define CLUE_UNORDERED "unordered"
/* The kind for an object whose free may be refused, with the stack that made it. */
#define CLUE_UNFREED "unfreed"
