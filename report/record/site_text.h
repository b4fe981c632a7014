/* Reads the text of a RECORD_SITE. */
#pragma once

#include <stdbool.h>

struct site_frame {
    char function[256];
    char place[288]; /* "solver.c:42", or an object and an offset */
};

/* `*next` starts as a site's text, and is moved past each frame. False after the last. */
bool site_next_frame(const char **next, struct site_frame *frame);

/* "MPI_Recv at solver.c:42". The caller frees it. */
char *site_describe(const char *text);
