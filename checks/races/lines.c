#include "checks/races/lines.h"

#include "base/hashing.h"
#include "checks/collectives/paths.h"
#include "report/frames.h"
#include "state/descriptors.h"
#include "state/memory/argument_trace.h"
#include "symbols/source.h"
#include "symbols/symbols.h"

#include <ctype.h>

enum { MAX_LINES_READ = 60 };

static uint64_t hash_of(const json_t *frame)
{
    return json_get_integer(frame, "line") ? paths_add_frame(0, frame)
                                           : hash_text(hash_text(0, json_get_text(frame, "object")),
                                                       json_get_text(frame, "function"));
}

static const json_t *innermost_own(const json_t *frames)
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
    lines->innermost = hash_of(innermost_own(frames));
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

struct reading {
    const json_t *frame;
    bool is_readable, names_source;
};

static void read_on(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    (void)module, (void)address;
    struct reading *reading = context;
    const struct source_file *file = source_open(json_get_text(reading->frame, "path"));
    long first = (long)json_get_integer(reading->frame, "line");
    const char *text;
    reading->is_readable = source_line(file, first);
    for (long line = first; line < first + MAX_LINES_READ && (text = source_line(file, line));
         line++)
        reading->names_source |=
            strcasestr(text, "MPI_SOURCE") || strstr(text, "Get_source") || strstr(text, ".source");
}

static bool has_fixed_source(const struct receive_site *named)
{
    const struct function *function = named->function;
    unsigned index = 0;
    while (index < function->parameter_count &&
           function->parameters[index].offset != offsetof(struct transfer, source))
        index++;
    json_t *frames = frames_of_call(named->stack, function->name);
    struct argument_trace trace = argument_trace(frames, function->name, index);
    json_decref(frames);
    return isdigit((unsigned char)*trace.argument) &&
           !trace.argument[strspn(trace.argument, "0123456789")];
}

bool lines_pass_on_source(const struct receive_site *wildcard, const struct receive_site *named)
{
    if (wildcard->ignores_status || has_fixed_source(named))
        return false;
    json_t *frames = frames_of_stack(wildcard->stack);
    struct reading reading = {.frame = innermost_own(frames)};
    symbols_read_module(NULL, read_on, &reading);
    json_decref(frames);
    return !reading.is_readable || reading.names_source;
}
