#include "checks/stack_lines.h"

#include "report/frames.h"
#include "state/transport/byte_buffer.h"

static uint64_t hash_of(const json_t *frame)
{
    return json_get_integer(frame, "line") ? frame_hash_line(0, frame)
                                           : hash_text(hash_text(0, json_get_text(frame, "object")),
                                                       json_get_text(frame, "function"));
}

const json_t *lines_innermost_own(const json_t *frames)
{
    JSON_EACH (frame, frames)
        if (json_get_integer(frame, "line") && !frame_is_hidden(frame) &&
            !frame_is_of_package(frame))
            return frame;
    return json_array_get(frames, 0);
}

const struct lines *lines_of(const struct stack *stack)
{
    static struct lines *known;
    struct lines *lines;
    if (!PEERS_FIND_OR_ADD(known, stack, stack, lines))
        return lines;
    json_t *frames = frames_of_stack(stack);
    uint64_t path = 0;
    JSON_EACH (frame, frames) {
        if (frame_is_hidden(frame) || lines->count == LINES_MAX_FRAMES)
            continue;
        lines->up_to[lines->count] = path = frame_hash_line(path, frame);
        lines->frames[lines->count] = hash_of(frame);
        lines->whole = hash_number(lines->whole, lines->frames[lines->count++]);
    }
    for (unsigned depth = lines->count; depth < LINES_MAX_FRAMES; depth++)
        lines->up_to[depth] = path;
    lines->innermost = hash_of(lines_innermost_own(frames));
    json_decref(frames);
    return lines;
}

unsigned lines_in_common(const struct lines *first, const struct lines *second)
{
    unsigned count = 0;
    for (unsigned i = 0; i < first->count; i++) {
        unsigned j = 0;
        while (j < second->count && second->frames[j] != first->frames[i])
            j++;
        count += j < second->count;
    }
    return count;
}
