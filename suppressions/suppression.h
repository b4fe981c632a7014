/* Reads suppression files, and matches their entries against findings. The syntax is valgrind's;
 * docs/suppressions.md describes it. */
#pragma once

#include "base/json.h"

#include <stdbool.h>

enum { SUPPRESSION_FRAMES_MAX = 24, SUPPRESSION_LINE_BYTES_MAX = 16384 };

/* Patterns are in fnmatch's form, and NULL matches anything. */
struct frame_pattern {
    bool is_ellipsis; /* any number of frames */
    char *function, *source, *object;
    long line; /* 0 for any */
};

struct suppression {
    char *name;
    const char *file;
    long line;
    char *rules; /* patterns, with '|' between them */
    char *call, *severity;
    struct frame_pattern frames[SUPPRESSION_FRAMES_MAX];
    unsigned frame_count;
    _Atomic bool is_used;
    struct suppression *next, *prev;
};

/* Appends a file's entries to `list`. `rule_names` ends with NULL; `path` must last. On a wrong
 * line it prints the file, the line and the cause, and returns false. */
bool suppressions_read(struct suppression **list, const char *path, const char *const *rule_names);
void suppressions_free(struct suppression *list);

/* The first entry that matches, which is marked as used; or NULL. */
const struct suppression *suppressions_match(struct suppression *list, const json_t *finding);
