/* Each frame is an offset, a path and a function, the last two ending in NUL. A path that equals
 * the one before it is sent as "=". Offsets are short, so the build goes in their upper half. */
#include "symbols/stack_transport.h"

#include "symbols/place.h"
#include "symbols/stack_record.h"

#include <string.h>

size_t stack_export(const struct stack *stack, void *bytes, size_t capacity)
{
    char *end = bytes;
    const char *previous_path = "";
    const void *frame;
    for (unsigned i = 0; stack_frame(stack, i, &frame); i++) {
        struct place place = place_of_frame(frame);
        const char *path = strcmp(place.path, previous_path) == 0 ? "=" : place.path;
        const char *function = place.function ? place.function : "";
        size_t size = sizeof place.offset + strlen(path) + 1 + strlen(function) + 1;
        if (size > capacity)
            break;
        capacity -= size;
        uint64_t word =
            *place.path ? (uint64_t)place.build << 32 | (uint32_t)place.offset : place.offset;
        end = mempcpy(end, &word, sizeof word);
        end = stpcpy(end, path) + 1;
        end = stpcpy(end, function) + 1;
        previous_path = place.path;
    }
    return end - (char *)bytes;
}

/* NULL if the string does not end before `end`. */
static const char *take_string(const char **next, const char *end)
{
    const char *string = *next;
    const char *terminator = memchr(string, '\0', end - string);
    *next = terminator ? terminator + 1 : end;
    return terminator ? string : NULL;
}

const struct stack *stack_import(const void *bytes, size_t size)
{
    const void *frames[STACK_MAX_FRAMES];
    unsigned depth = 0, native_end = 0;
    struct place place = {.path = ""};
    const char *next = bytes;
    const char *end = next + size;
    while (depth < STACK_MAX_FRAMES && (size_t)(end - next) > sizeof place.offset) {
        memcpy(&place.offset, next, sizeof place.offset);
        next += sizeof place.offset;
        const char *path = take_string(&next, end);
        const char *function = take_string(&next, end);
        if (!path || !function)
            break;
        if (strcmp(path, "=") != 0)
            place.path = path;
        place.build = *place.path ? place.offset >> 32 : 0;
        place.offset -= (uint64_t)place.build << 32;
        place.function = *function ? function : NULL;
        frames[depth] = place_as_frame(place);
        if (!frames[depth])
            break;
        depth++;
        native_end = place.function ? native_end : depth;
    }
    if (!native_end)
        return stack_intern(frames, depth);
    return stack_with_script(stack_intern(frames, native_end),
                             stack_intern(frames + native_end, depth - native_end));
}
