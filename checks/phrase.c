#include "checks/phrase.h"

#include "base/files.h"
#include "base/names.h"
#include "report/frames.h"

#define RUNTIME_OBJECTS "libc.so*|libm.so*|libpthread*|libgfortran*|libstdc++*|libgomp*"

struct phrase phrase_of_list(const char *format, va_list arguments)
{
    struct phrase phrase;
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    return phrase;
}

struct phrase phrase_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct phrase phrase = phrase_of_list(format, arguments);
    va_end(arguments);
    return phrase;
}

struct phrase phrase_of_element(const char *name, int64_t index)
{
    return index == NO_INDEX ? phrase_of("%s", name)
                             : phrase_of("%s[%lld]", name, (long long)index);
}

static bool is_programs_line(const json_t *frame)
{
    return json_get_integer(frame, "line") && !frame_is_hidden(frame) &&
           !text_matches(path_name(json_get_text(frame, "object")), RUNTIME_OBJECTS);
}

struct phrase phrase_of_frames(const json_t *frames, unsigned depth)
{
    struct phrase phrase = {""};
    bool has_lines = false;
    JSON_EACH (frame, frames)
        has_lines |= is_programs_line(frame);
    JSON_EACH (frame, frames) {
        const char *function = json_get_text(frame, "function");
        if (has_lines && !is_programs_line(frame))
            continue;
        if (depth-- == 0)
            break;
        TEXT_APPEND(phrase.text, "%s", *phrase.text ? " < " : "");
        if (json_get_integer(frame, "line"))
            TEXT_APPEND(phrase.text, "%s:%lld", path_name(json_get_text(frame, "file")),
                        json_get_integer(frame, "line"));
        else
            TEXT_APPEND(phrase.text, "%.60s",
                        *function ? function : path_name(json_get_text(frame, "object")));
    }
    return *phrase.text ? phrase : phrase_of("an unknown place");
}

struct phrase phrase_of_stack(const struct stack *stack, unsigned depth)
{
    json_t *frames = frames_of_stack(stack);
    struct phrase phrase = phrase_of_frames(frames, depth);
    json_decref(frames);
    return phrase;
}
