#include "state/valgrind/memcheck_text.h"

#include "base/names.h"

#include <stdlib.h>
#include <string.h>

/* Removes "==pid==", with or without a time stamp, and the indentation. */
static char *without_prefix(char *line)
{
    char *end = text_starts_with(line, "==") ? strstr(line + 2, "==") : NULL;
    if (end)
        line = end + 2;
    return line + strspn(line, " ");
}

static bool add_frame(struct memcheck_message *message, const char *line)
{
    if (!text_starts_with(line, "at 0x") && !text_starts_with(line, "by 0x"))
        return false;
    if (message->section_count == 0)
        return true;
    struct section *section = &message->sections[message->section_count - 1];
    char *rest;
    uintptr_t address = strtoull(line + 3, &rest, 16);
    /* An inlined function repeats its caller's address. */
    if (section->depth > 0 && section->frames[section->depth - 1] == address)
        section->depth--;
    if (section->depth < SECTION_MAX_FRAMES) {
        section->frames[section->depth] = address;
        section->descriptions[section->depth++] = rest + strspn(rest, ": ");
    }
    return true;
}

static bool has_stack(const struct memcheck_message *message)
{
    return message->section_count > 0 && message->sections[0].depth > 0;
}

static void add_prose(struct memcheck_message *message, const char *line)
{
    if (strstr(line, " errors in context ")) {
        message->count = strtoull(line, NULL, 10);
        return;
    }
    /* What comes before the first stack's own line is a warning, or "Thread 2:". */
    if (message->section_count == 1 && message->sections[0].depth == 0)
        message->section_count = 0;
    if (message->section_count == MESSAGE_MAX_SECTIONS)
        message->section_count--;
    struct section *section = &message->sections[message->section_count++];
    section->text = line;
    section->depth = 0;
}

bool memcheck_message_next(char **text, struct memcheck_message *message)
{
    message->count = 1;
    message->section_count = 0;
    for (char *line; (line = strsep(text, "\n"));) {
        line = without_prefix(line);
        if (*line == '\0') {
            if (has_stack(message))
                return true;
            message->section_count = 0;
        } else if (!add_frame(message, line)) {
            add_prose(message, line);
        }
    }
    return has_stack(message);
}

const struct section *memcheck_message_find(const struct memcheck_message *message,
                                            const char *prefix)
{
    for (unsigned i = 0; i < message->section_count; i++)
        if (text_starts_with(message->sections[i].text, prefix))
            return &message->sections[i];
    return NULL;
}
