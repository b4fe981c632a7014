/* The places of a record, as the text of its RECORD_SITE entries gives them. */
#pragma once

#include "cli/diff/run.h"

struct site_frame {
    char function[256];
    char place[288]; /* "solver.c:42", or an object and an offset */
};

/* `*next` starts as a site's text, and is moved past each frame. False after the last. */
bool site_next_frame(const char **next, struct site_frame *frame);

/* Marks the operations that have a frame whose function, file or place matches the pattern. Returns
 * whether there is one. */
bool run_ignore(struct run *run, const char *pattern);
