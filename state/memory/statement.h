/* The source text of the statement that makes a call. */
#pragma once

#include "state/memory/code_site.h"

enum { STATEMENT_TEXT_SIZE = 1024, STATEMENT_ARGUMENTS_MAX = 16 };

struct statement {
    bool is_fortran;
    bool is_proven; /* to be what was compiled; else it may prevent a finding, but not cause one */
    char text[STATEMENT_TEXT_SIZE]; /* without comments; Fortran's in lower case */
};

/* The text is empty if the file is not there, or has changed. libdw must be locked. */
void statement_read(struct statement *statement, const struct code_site *site, const char *path,
                    long line);

/* The length of the name that starts here. */
size_t statement_name_length(const char *text);
bool statement_names(const struct statement *statement, const char *name);

/* Cuts the text into the arguments of its one call to `function`, without blanks. Returns how many
 * there are, or 0 if that is in doubt. */
unsigned statement_split(struct statement *statement, const char *function,
                         char *arguments[STATEMENT_ARGUMENTS_MAX]);
