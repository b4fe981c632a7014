#include "checks/argument_source.h"

#include "checks/report.h"
#include "report/frames.h"
#include "state/memory/argument_trace.h"

#include <string.h>

static void show(struct finding *finding, const struct function *function,
                 const struct stack *stack, unsigned index, const char *subject)
{
    json_t *frames = frames_of_call(stack, function->name);
    struct argument_trace trace = argument_trace(frames, function->name, index);
    const char *file = json_get_text(trace.frame, "file");
    unsigned count = trace.assignment_count <= TRACE_LINES_MAX ? trace.assignment_count : 0;
    for (unsigned i = 0; i < count; i++)
        finding_detail(finding, "%s at %s:%ld: %s",
                       i ? "  and" : phrase_of("%s is `%s`, set", subject, trace.argument).text,
                       file, trace.assignments[i].number, trace.assignments[i].text);
    if (!count && trace.is_passed_on)
        finding_detail(finding, "%s is passed down as `%s` from %s:%ld: %s", subject,
                       trace.argument, file, trace.line.number, trace.line.text);
    json_decref(frames);
}

void argument_source_show(struct finding *finding, const struct function *function,
                          const struct stack *stack, const char *parameter)
{
    for (unsigned index = 0; parameter && index < function->parameter_count; index++)
        if (strcmp(function->parameters[index].name, parameter) == 0)
            show(finding, function, stack, index, parameter);
}

void argument_source_show_transfer(struct finding *finding, const struct function *function,
                                   const struct stack *stack, size_t offset, const char *whose)
{
    for (unsigned index = 0; index < function->parameter_count; index++)
        if (function->descriptor == DESCRIPTOR_TRANSFER &&
            function->parameters[index].offset == offset)
            show(finding, function, stack, index,
                 phrase_of("%s %s", whose, function->parameters[index].name).text);
}

void argument_source_show_request(struct finding *finding, const struct function *function,
                                  const struct stack *stack, bool with_wait)
{
    json_t *frames = frames_of_call(stack, function->name);
    struct argument_trace trace =
        argument_trace(frames, function->name, function->parameter_count - 1);
    /* The requests of one array lack one wait. */
    const char *name = trace.argument + (*trace.argument == '&');
    int length = (int)strcspn(name, "[(+");
    if (trace.is_passed_on || (length > 0 && name[length]))
        finding_clue(
            finding, CLUE_SHARES,
            phrase_of("requests %.*s of %s", length, name, json_get_text(trace.frame, "function"))
                .text,
            NULL);
    if (with_wait && trace.wait.number)
        finding_detail(
            finding, "its handle goes to `%s`; the next wait or test for that is at %s:%ld: %s",
            trace.argument, json_get_text(trace.frame, "file"), trace.wait.number, trace.wait.text);
    json_decref(frames);
}
