#include "suppressions/suppression.h"

#include "base/names.h"

#include <fnmatch.h>

static bool name_matches(const char *pattern, const char *name, int flags)
{
    return !pattern || fnmatch(pattern, name, flags) == 0;
}

/* A pattern may leave out leading folders. */
static bool path_matches(const char *pattern, const char *path)
{
    while (!name_matches(pattern, path, 0)) {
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
    return (name_matches(pattern->function, json_get_text(frame, "function"), 0) ||
            name_matches(pattern->function, either(frame, "symbol", "function"), 0)) &&
           path_matches(pattern->source, either(frame, "path", "file")) &&
           path_matches(pattern->object, either(frame, "object_path", "object")) &&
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
    if (!entry->frame_count || !first->function || first->source || first->object)
        return false;
    const char *pattern = first->function + (first->function[0] == 'P');
    return text_starts_with(pattern, "MPI") && name_matches(pattern, call, 0);
}

static bool entry_matches(const struct suppression *entry, const json_t *finding)
{
    const char *call = json_get_text(finding, "call");
    const json_t *stack = json_object_get(finding, "stack");
    if (!text_matches(json_get_text(finding, "rule"), entry->rules) ||
        !name_matches(entry->call, call, FNM_CASEFOLD) ||
        !name_matches(entry->severity, json_get_text(finding, "severity"), FNM_CASEFOLD))
        return false;
    return stack_matches(entry->frames, entry->frame_count, stack) ||
           (starts_with_call(entry, call) &&
            stack_matches(entry->frames + 1, entry->frame_count - 1, stack));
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
