#include "checks/races/lines.h"

#include "base/hashing.h"
#include "checks/collectives/paths.h"
#include "report/frames.h"

static uint64_t hash_of(const json_t *frame)
{
    return json_get_integer(frame, "line") ? paths_add_frame(0, frame)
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
    HASH_FIND_PTR(known, &stack, lines);
    if (lines)
        return lines;
    lines = peers_allocate(sizeof *lines);
    lines->stack = stack;
    json_t *frames = frames_of_stack(stack);
    JSON_EACH (frame, frames) {
        if (frame_is_hidden(frame) || lines->count == LINES_MAX_FRAMES)
            continue;
        lines->frames[lines->count] = hash_of(frame);
        lines->whole = hash_number(lines->whole, lines->frames[lines->count++]);
    }
    lines->innermost = hash_of(lines_innermost_own(frames));
    json_decref(frames);
    PEERS_HASH_INSIST(lines, HASH_ADD_PTR(known, stack, lines));
    return lines;
}

const struct lines *lines_of_kind(const struct sender_site *kind)
{
    return lines_of(stack_dictionary_read(&kind->stack));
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
