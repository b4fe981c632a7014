#include "state/memory/argument_trace.h"

#include "base/names.h"
#include "state/memory/call_source.h"
#include "symbols/symbols.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

enum { FUNCTION_LINES_MAX = 2000, NAME_SIZE = 64, NO_PARAMETER = -1 };

struct tracing {
    const json_t *frames;
    char callee[NAME_SIZE];
    int index; /* among the callee's parameters */
    struct argument_trace result;

    /* Of the frame that is being read. */
    const struct source_file *file;
    bool is_fortran, is_fixed_form;
    char variable[NAME_SIZE]; /* with its members, and without a last subscript */
    struct statement statement;
};

static const char *read_lines(struct tracing *tracing, struct line_range range)
{
    statement_read_lines(&tracing->statement, tracing->file, range, tracing->is_fortran);
    if (tracing->is_fixed_form && strchr("c*", *tracing->statement.text))
        *tracing->statement.text = '\0';
    return tracing->statement.text;
}

static const char *read_line(struct tracing *tracing, long line)
{
    return read_lines(tracing, (struct line_range){line, line});
}

static struct line_range read_statement(struct tracing *tracing, long line)
{
    struct line_range range = statement_lines(tracing->file, line, tracing->is_fortran);
    read_lines(tracing, range);
    return range;
}

static int nesting(char letter)
{
    return (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
}

static const char *skip_subscripts(const char *text)
{
    for (int depth = 0; *text && (depth > 0 || nesting(*text) > 0 || isspace((uint8_t)*text));)
        depth += nesting(*text++);
    return text;
}

/* Leaves the variable empty if the argument is a constant or an expression other than a sum, such
 * as `requests + i`. Returns whether it is such a sum. */
static bool find_variable(struct tracing *tracing, const char *argument)
{
    const char *start = argument + (*argument == '&'), *end = start;
    while (*(end += statement_name_length(end)) == '.' || *end == '%' ||
           text_starts_with(end, "->"))
        end += *end == '-' ? 2 : 1;
    bool is_variable = !isdigit((uint8_t)*start) && (*end == '+' || !*skip_subscripts(end));
    snprintf(tracing->variable, NAME_SIZE, "%.*s", is_variable ? (int)(end - start) : 0, start);
    return *end == '+';
}

/* "solver::step<int>" and "step._omp_fn.0" are both "step" in the source. */
static void take_function_name(struct tracing *tracing, const json_t *frame)
{
    const char *name = json_get_text(frame, "function");
    while (text_starts_with(name + statement_name_length(name), "::"))
        name += statement_name_length(name) + 2;
    snprintf(tracing->callee, NAME_SIZE, "%.*s", (int)statement_name_length(name), name);
}

static bool is_fortran_heading(const struct statement *statement)
{
    return statement_names(statement, "subroutine") || statement_names(statement, "function") ||
           statement_names(statement, "program");
}

/* The line that names the function around `line`, or 0. */
static long find_heading(struct tracing *tracing, long line)
{
    for (long at = line; at > 0 && line - at < FUNCTION_LINES_MAX; at--) {
        const char *text = read_line(tracing, at);
        const char *name = statement_find(&tracing->statement, text, tracing->callee);
        if (!name)
            continue;
        name += strlen(tracing->callee);
        if (tracing->is_fortran ? is_fortran_heading(&tracing->statement)
                                : name[strspn(name, " \t")] == '(' && *skip_subscripts(name) != ';')
            return at;
    }
    return 0;
}

static int find_parameter(struct tracing *tracing, long heading)
{
    read_statement(tracing, heading);
    const struct statement *statement = &tracing->statement;
    const char *at = statement_find(statement, statement->text, tracing->callee);
    const char *name = at ? statement_find(statement, at + 1, tracing->variable) : NULL;
    if (!name || name >= skip_subscripts(at + strlen(tracing->callee)))
        return NO_PARAMETER;
    int index = 0;
    for (int depth = 0; at < name; at++) {
        depth += nesting(*at) + (*at == '<') - (*at == '>');
        index += *at == ',' && depth == 1;
    }
    return index;
}

/* How many lines of the statement lie before the argument. */
static long lines_before_argument(const struct tracing *tracing)
{
    const struct statement *statement = &tracing->statement;
    const char *name = statement_find(statement, statement->text, tracing->callee);
    long lines = 0;
    int depth = 0, index = 0;
    for (const char *at = statement->text; name && *at; at++) {
        if (depth && index == tracing->index && !isspace((uint8_t)*at))
            break;
        lines += *at == '\n';
        depth += at > name ? nesting(*at) : 0;
        index += *at == ',' && depth == 1;
    }
    return lines;
}

static bool assigns(struct tracing *tracing, long line)
{
    const char *text = read_line(tracing, line);
    for (const char *at = text; (at = statement_find(&tracing->statement, at, tracing->variable));
         at++) {
        const char *after = skip_subscripts(at + strlen(tracing->variable));
        int depth = 0; /* in Fortran's parentheses, it is a keyword argument */
        for (const char *before = text; tracing->is_fortran && before < at; before++)
            depth += nesting(*before);
        if (!depth && (at == text || !strchr(".%>", at[-1])) &&
            text_matches(after, "?([-+*/%])=[!=>]*|++*|--*"))
            return true;
    }
    return false;
}

static struct traced_line quote(const struct tracing *tracing, long number)
{
    struct traced_line line = {.number = number};
    const char *text = source_line(tracing->file, number);
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && isspace((uint8_t)text[length - 1]))
        length--;
    snprintf(line.text, sizeof line.text, "%.*s", (int)length, text);
    return line;
}

static void find_wait(struct tracing *tracing, long line)
{
    for (long at = line + 1; source_line(tracing->file, at) && at - line < FUNCTION_LINES_MAX;
         at++) {
        const char *text = read_line(tracing, at);
        if (tracing->is_fortran ? is_fortran_heading(&tracing->statement) : *text == '}')
            return;
        if (!strcasestr(text, "MPI_Wait") && !strcasestr(text, "MPI_Test"))
            continue;
        read_statement(tracing, at);
        if (statement_names(&tracing->statement, tracing->variable)) {
            tracing->result.wait = quote(tracing, at);
            return;
        }
    }
}

/* Returns whether the argument comes unchanged from the frame's caller. */
static bool trace_frame(struct tracing *tracing, const json_t *frame)
{
    const char *path = json_get_text(frame, "path");
    long line = (long)json_get_integer(frame, "line");
    tracing->file = line ? source_open(path) : NULL;
    tracing->is_fixed_form = text_matches(path, "*.[fF]?(or|OR|77)");
    tracing->is_fortran = tracing->is_fixed_form || text_matches(path, "*.[fF][09][0-9]");
    if (!source_line(tracing->file, line))
        return false;
    struct line_range call = read_statement(tracing, line);
    long argument_line = MIN(call.first + lines_before_argument(tracing), call.last);
    char *arguments[STATEMENT_ARGUMENTS_MAX];
    if ((int)statement_split(&tracing->statement, tracing->callee, arguments) <= tracing->index)
        return false;
    struct argument_trace *result = &tracing->result;
    *result = (struct argument_trace){frame, .is_passed_on = result->frame};
    snprintf(result->argument, sizeof result->argument, "%s", arguments[tracing->index]);
    result->line = quote(tracing, argument_line);
    bool is_sum = find_variable(tracing, result->argument);
    take_function_name(tracing, frame);
    long heading = *tracing->variable ? find_heading(tracing, call.first) : 0;
    if (!heading)
        return false;
    for (long at = heading + 1; at < call.first && !is_sum; at++)
        if (assigns(tracing, at) && result->assignment_count++ < TRACE_LINES_MAX)
            result->assignments[result->assignment_count - 1] = quote(tracing, at);
    find_wait(tracing, call.last);
    tracing->index = is_sum ? NO_PARAMETER : find_parameter(tracing, heading);
    return tracing->index != NO_PARAMETER && !result->assignment_count && !result->wait.number;
}

static void trace(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    (void)module, (void)address;
    struct tracing *tracing = context;
    JSON_EACH (frame, tracing->frames) {
        JSON_EACH (wrapper, json_object_get(frame, "tail_calls"))
            if (!trace_frame(tracing, wrapper))
                return;
        if (!trace_frame(tracing, frame))
            return;
    }
}

struct argument_trace argument_trace(const json_t *frames, const char *function, unsigned index)
{
    struct tracing tracing = {frames, .index = (int)index};
    snprintf(tracing.callee, NAME_SIZE, "%s", function);
    /* Without that member, the source has changed since the build. */
    if (json_object_get(json_array_get(frames, 0), "source"))
        symbols_read_module(NULL, trace, &tracing);
    return tracing.result;
}
