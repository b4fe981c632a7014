/* Reads suppression files, and matches their entries against findings. The syntax is valgrind's;
 * docs/suppressions.md describes it. */
#pragma once

#include "base/json.h"

#include <stdbool.h>

enum { SUPPRESSION_FRAMES_MAX = 24, SUPPRESSION_LINE_BYTES_MAX = 16384 };

/* A pattern has '*', '?' and backslashes; NULL matches anything. */
struct frame_pattern {
    bool is_ellipsis; /* any number of frames */
    char *function, *source, *object;
    char *offset, *text_hash;
    long line; /* 0 for any */
};

struct suppression {
    char *name;
    const char *file;
    long line;
    size_t start, end; /* the bytes of its lines in the file */
    char *rules;       /* patterns, with '|' between them */
    char *call, *severity, *message;
    char *related; /* the label of the stack that the frames from `own_frame_count` on are for */
    struct frame_pattern frames[SUPPRESSION_FRAMES_MAX];
    unsigned frame_count, own_frame_count;
    _Atomic bool is_used;
    struct suppression *next, *prev;
};

/* Appends a file's entries to `list`. `rule_names` ends with NULL; `path` must last. On a wrong
 * line it prints the file, the line and the cause, and returns false. */
bool suppressions_read(struct suppression **list, const char *path, const char *const *rule_names);
/* The same for a text, which it changes. */
bool suppressions_parse(struct suppression **list, char *text, size_t size, const char *path,
                        const char *const *rule_names);
void suppressions_free(struct suppression *list);

/* The first entry that matches, which is marked as used; or NULL. */
const struct suppression *suppressions_match(struct suppression *list, const json_t *finding);
