/* The lines of a statement, of which the debug information names only one. */
#pragma once

#include "symbols/source.h"

struct line_range {
    long first, last;
};

/* The file must have the line. A Fortran call may be given any line of its statement; in the other
 * languages it is given its first. The range reaches at most 12 lines from there. */
struct line_range statement_lines(const struct source_file *file, long line, bool is_fortran);
