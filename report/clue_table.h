/* Which clues the findings of each rule have, by what their stacks and texts show. */
#pragma once

#include "report/clues.h"

/* How much of a stack must be equal. */
enum extent {
    NO_STACK,
    SAME_LINE,
    SAME_SITE,       /* the line, and the function that calls its own: one routine, many fields */
    SAME_CALL,       /* the top three frames */
    SAME_ALLOCATION, /* every instruction */
    SAME_PASS, /* lines close to each other, in a function other than main, with the same callers */
    LAST_CALL, /* the line of the newest call of a history, or of those before waits and queries */
};

/* All but `kind` and `detail` are patterns. A row without a kind ties only findings of one rule. */
struct clue_row {
    const char *rules;
    enum clue_role role;
    const char *kind;
    enum extent extent;
    const char *label;  /* of the related stacks that it reads; NULL for the finding's own */
    const char *says;   /* the headline or a detail must match this */
    const char *detail; /* the key includes a detail from these words on */
    bool has_headline;  /* the key includes the headline */
};

/* Strongest first. There are fewer than 64. */
extern const struct clue_row clue_table[];
extern const size_t clue_row_count;
