#include "suppressions/suppression.h"

#include "base/names.h"

#include <ctype.h>

static const char *after_character(const char *text)
{
    while ((*++text & 0xc0) == 0x80)
        ;
    return text;
}

/* Not fnmatch, for which it depends on the checked program's locale what a character is. */
static bool name_matches(const char *pattern, const char *name, bool ignores_case)
{
    const char *retry_pattern = NULL, *retry_name = NULL;
    while (pattern && (*pattern || *name)) {
        const char *letter = pattern + (*pattern == '\\' && pattern[1]);
        if (*pattern == '*') {
            retry_pattern = ++pattern;
            retry_name = name;
        } else if (*name && *pattern == '?') {
            pattern++;
            name = after_character(name);
        } else if (*name && (*letter == *name || (ignores_case && isalpha((unsigned char)*name) &&
                                                  name_fold(*letter) == name_fold(*name)))) {
            pattern = letter + 1;
            name++;
        } else if (retry_pattern && *retry_name) {
            pattern = retry_pattern;
            name = retry_name = after_character(retry_name);
        } else {
            return false;
        }
    }
    return true;
}

/* A pattern may leave out leading folders. */
static bool path_matches(const char *pattern, const char *path)
{
    while (!name_matches(pattern, path, false)) {
        path = strchr(path, '/');
        if (!path)
            return false;
        path++;
    }
    return true;
}

static const char *either(const json_t *frame, const char *key, const char *other_key)
{
    return json_get_text(frame, *json_get_text(frame, key) ? key : other_key);
}

static bool frame_matches(const struct frame_pattern *pattern, const json_t *frame)
{
    /* The text of a line is unknown where the sources are missing or have changed since the build.
     */
    const char *text_hash = json_get_text(frame, "text_hash");
    return (name_matches(pattern->function, json_get_text(frame, "function"), false) ||
            name_matches(pattern->function, either(frame, "symbol", "function"), false)) &&
           path_matches(pattern->source, either(frame, "path", "file")) &&
           path_matches(pattern->object, either(frame, "object_path", "object")) &&
           name_matches(pattern->offset, json_get_text(frame, "offset"), true) &&
           (!*text_hash || name_matches(pattern->text_hash, text_hash, true)) &&
           (!pattern->line || pattern->line == json_get_integer(frame, "line"));
}

/* Whether the patterns match the innermost frames. Only the latest ellipsis ever needs to take more
 * frames, so the time is at worst patterns times frames. */
static bool stack_matches(const struct frame_pattern *patterns, size_t count, const json_t *stack)
{
    size_t depth = json_array_size(stack), retry_pattern = 0, retry_frame = 0;
    for (size_t pattern = 0, frame = 0; pattern < count;) {
        if (patterns[pattern].is_ellipsis) {
            retry_pattern = ++pattern;
            retry_frame = frame;
        } else if (frame < depth &&
                   frame_matches(&patterns[pattern], json_array_get(stack, frame))) {
            pattern++;
            frame++;
        } else if (retry_pattern && retry_frame < depth) {
            pattern = retry_pattern;
            frame = ++retry_frame;
        } else {
            return false;
        }
    }
    return true;
}

/* In valgrind's stacks the MPI function is a frame, so a first fun: line may name the call. */
static bool starts_with_call(const struct suppression *entry, const char *call)
{
    const struct frame_pattern *first = entry->frames;
    if (!entry->own_frame_count || !first->function || first->source || first->object)
        return false;
    const char *pattern = first->function + (first->function[0] == 'P');
    return text_starts_with(pattern, "MPI") && name_matches(pattern, call, false);
}

static bool related_matches(const struct suppression *entry, const json_t *finding)
{
    JSON_EACH (related, json_object_get(finding, "related"))
        if (name_matches(entry->related, json_get_text(related, "label"), true) &&
            stack_matches(entry->frames + entry->own_frame_count,
                          entry->frame_count - entry->own_frame_count,
                          json_object_get(related, "stack")))
            return true;
    return false;
}

static bool message_matches(const char *pattern, const json_t *finding)
{
    JSON_EACH (detail, json_object_get(finding, "details"))
        if (name_matches(pattern, json_string_value(detail) ?: "", true))
            return true;
    return name_matches(pattern, json_get_text(finding, "message"), true) ||
           name_matches(pattern, json_get_text(finding, "help"), true);
}

static bool entry_matches(const struct suppression *entry, const json_t *finding)
{
    const char *call = json_get_text(finding, "call");
    const json_t *stack = json_object_get(finding, "stack");
    if (!text_matches(json_get_text(finding, "rule"), entry->rules) ||
        !name_matches(entry->call, call, true) ||
        !name_matches(entry->severity, json_get_text(finding, "severity"), true) ||
        !message_matches(entry->message, finding) ||
        (entry->related && !related_matches(entry, finding)))
        return false;
    return stack_matches(entry->frames, entry->own_frame_count, stack) ||
           (starts_with_call(entry, call) &&
            stack_matches(entry->frames + 1, entry->own_frame_count - 1, stack));
}

const struct suppression *suppressions_match(struct suppression *list, const json_t *finding)
{
    for (struct suppression *entry = list; entry; entry = entry->next) {
        if (entry_matches(entry, finding)) {
            entry->is_used = true;
            return entry;
        }
    }
    return NULL;
}
