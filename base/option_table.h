/* The table of options, which feeds the parser, the help, the man page and the manual. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum option_kind {
    OPTION_SWITCH,
    OPTION_CHOICE, /* `argument` lists the choices in the order of their enum */
    OPTION_STATUS,
    OPTION_COUNT,
    OPTION_SECONDS,
    OPTION_PATH,
    OPTION_LIST,
};

enum option_flag {
    OPTION_FOR_RANKS = 1,  /* a rank acts on it */
    OPTION_FOR_REPORT = 2, /* `mpiguard report` takes it */
    OPTION_REPEATS = 4,    /* values add up */
    OPTION_INTERNAL = 8,
    OPTION_MAY_BE_ENDLESS = 16, /* its seconds may be left out, which means "forever" */
};

struct option_row {
    const char *name;
    enum option_kind kind;
    unsigned flags;
    void *field; /* in `options` */
    const char *argument;
    const char *default_text;
    const char *help;
};

/* Ends with a row without a name. */
extern const struct option_row option_table[];
extern const size_t option_count;

/* Letter case, and '_' for '-', make no difference. NULL if there is none. */
const struct option_row *option_find(const char *name);
