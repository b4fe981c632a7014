#include "checks/races/source_use.h"

#include "checks/stack_lines.h"
#include "report/frames.h"
#include "state/descriptors.h"
#include "state/memory/argument_trace.h"
#include "symbols/source.h"
#include "symbols/symbols.h"

#include <ctype.h>

enum { MAX_LINES_READ = 60 };

struct reading {
    const json_t *frames;
    bool may_read_source;
};

/* The call may be in a wrapper, so the text after each of its callers counts. */
static void read_on(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    (void)module, (void)address;
    struct reading *reading = context;
    reading->may_read_source = !json_array_size(reading->frames);
    JSON_EACH (frame, reading->frames) {
        const struct source_file *file = source_open(json_get_text(frame, "path"));
        long first = (long)json_get_integer(frame, "line");
        const char *text;
        reading->may_read_source |=
            !source_line(file, first) && frame == lines_innermost_own(reading->frames);
        for (long line = first; line < first + MAX_LINES_READ && (text = source_line(file, line));
             line++)
            reading->may_read_source |= strcasestr(text, "MPI_SOURCE") ||
                                        strstr(text, "Get_source") || strstr(text, ".source");
    }
}

bool source_may_be_read(const struct receive_site *wildcard)
{
    if (wildcard->ignores_status)
        return false;
    json_t *frames = frames_of_stack(wildcard->stack);
    struct reading reading = {frames, true};
    symbols_read_module(NULL, read_on, &reading);
    json_decref(frames);
    return reading.may_read_source;
}

bool source_is_a_number(const struct receive_site *named)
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
