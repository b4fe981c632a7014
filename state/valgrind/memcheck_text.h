/* Parses the text of memcheck's messages. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SECTION_MAX_FRAMES = 48, MESSAGE_MAX_SECTIONS = 6 };

/* A line of prose, and the stack under it, if any. */
struct section {
    const char *text;
    unsigned depth;
    uintptr_t frames[SECTION_MAX_FRAMES];         /* each within its instruction, innermost first */
    const char *descriptions[SECTION_MAX_FRAMES]; /* "main (app.c:12)" */
};

/* An error or a leak: the first section says what and where, and the others explain. */
struct memcheck_message {
    uint64_t count; /* how often it happened, where a list of errors says so; else 1 */
    unsigned section_count;
    struct section sections[MESSAGE_MAX_SECTIONS];
};

/* Reads the next message that has a stack, cutting up the text and pointing into it. */
bool memcheck_message_next(char **text, struct memcheck_message *message);

/* The first section that starts with `prefix`, or NULL. */
const struct section *memcheck_message_find(const struct memcheck_message *message,
                                            const char *prefix);
