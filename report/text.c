#include "report/text.h"
#include "report/frames.h"

#include "base/files.h"
#include "base/names.h"
#include "base/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { TESTS_SHOWN = 10, CONSEQUENCES_SHOWN = 20, POSITION_FRAMES_SHOWN = 6 };

#define POLLING_CALLS "MPI_@(Test*|Iprobe|Improbe|Parrived|Win_test|Request_get_status*)"

#define RED "\033[1;31m"
#define YELLOW "\033[1;33m"
#define CYAN "\033[36m"
#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define NORMAL "\033[0m"

const char *text_short_location(const json_t *frame)
{
    if (json_get_integer(frame, "line"))
        return "{file}:{line}";
    return *json_get_text(frame, "object") ? "{object}+{offset}" : "{offset}";
}

/* With a path that an editor can open from here, if there is one. */
void text_write_location(FILE *out, const json_t *frame)
{
    const char *path = json_get_text(frame, "path");
    bool is_here = json_get_integer(frame, "line") && *path == '/' && access(path, F_OK) == 0;
    char current[PATH_MAX];
    if (is_here)
        text_write_plain(out, (getcwd(current, sizeof current) ? path_below(current, path) : NULL)
                                  ?: path);
    text_fill_plain(out, frame, is_here ? ":{line}" : text_short_location(frame));
}

/* The lines of a statement keep their indentation, less that of the first. */
static void write_source(FILE *out, const json_t *frame)
{
    const json_t *statement = json_object_get(frame, "statement");
    json_t *lines = statement ? json_incref(json_object_get(statement, "source"))
                              : json_pack("[s]", json_get_text(frame, "source"));
    size_t margin = SIZE_MAX;
    JSON_EACH (line, lines) {
        const char *text = json_string_value(line) ?: "";
        margin = MIN(margin, strspn(text, " \t"));
        if (!*text)
            continue;
        fprintf(out, FAINT "%9lld |" NORMAL "   ",
                json_get_integer(statement ?: frame, "line") + (json_int_t)line_index);
        text_write_plain(out, text + margin);
        fputc('\n', out);
    }
    json_decref(lines);
}

static void write_frame(FILE *out, const json_t *frame, const char *end)
{
    text_fill_plain(out, frame, *json_get_text(frame, "function") ? "{function}  " : "");
    text_write_location(out, frame);
    fputs(end, out);
    write_source(out, frame);
}

/* mpi4py's own frame ends a script's stack, and is there only for fingerprints and suppressions. */
static bool is_hidden(const json_t *frame, size_t index, const json_t *stack)
{
    return frame_is_hidden(frame) ||
           (index && index + 1 == json_array_size(stack) && frame_is_of_mpi4py(frame));
}

static void write_stack(FILE *out, const json_t *holder)
{
    JSON_EACH (frame, json_object_get(holder, "stack")) {
        if (is_hidden(frame, frame_index, json_object_get(holder, "stack")))
            continue;
        JSON_EACH (wrapper, json_object_get(frame, "tail_calls")) {
            fputs("       ", out);
            write_frame(out, wrapper, "  (tail call)\n");
        }
        fprintf(out, "    #%zu ", frame_index);
        write_frame(out, frame, "\n");
    }
}

bool text_related_needs_rank(const json_t *finding, const json_t *related)
{
    const json_t *ranks = json_object_get(finding, "ranks");
    if (json_array_size(ranks) == 1 &&
        json_equal(json_object_get(related, "rank"), json_array_get(ranks, 0)))
        return false;
    return !strstr(json_get_text(related, "label"), "rank ");
}

void text_write_tests(FILE *out, const json_t *finding)
{
    const json_t *tests = json_object_get(finding, "tests");
    size_t count = json_array_size(tests);
    if (count)
        fprintf(out, "  in %zu job%s:\n", count, plural(count));
    for (size_t i = 0; i < count && i < TESTS_SHOWN; i++)
        text_fill_plain(out, json_array_get(tests, i), "    {}\n");
    if (count > TESTS_SHOWN)
        fprintf(out, "    and %zu more, which --json and --html list\n", count - TESTS_SHOWN);
}

const char *text_stack_label(const json_t *finding)
{
    const char *rule = json_get_text(finding, "rule");
    if (text_starts_with(json_get_text(finding, "message"), "the program ") &&
        strcmp(rule, "buffer-in-use") == 0)
        return "accessed here";
    if (!*json_get_text(finding, "call"))
        return text_matches(rule, "freed-in-use|allocator-mismatch") ? "released here"
                                                                     : "the program is here";
    if (strcmp(rule, "stall") == 0 && text_matches(json_get_text(finding, "call"), POLLING_CALLS))
        return "polling with {call}";
    return text_matches(rule, "deadlock|stall")      ? "blocked in {call}"
           : strcmp(rule, "potential-deadlock") == 0 ? "would wait in {call}"
                                                     : "{call} called here";
}

static void write_kind(FILE *out, const json_t *finding)
{
    bool is_warning = strcmp(json_get_text(finding, "severity"), "warning") == 0;
    fputs(is_warning ? YELLOW "warning" : RED "error", out);
    text_fill_plain(out, finding, "[{rule}]" NORMAL);
}

/* With the caller, by which consequences at one line differ. */
static void write_in_brief(FILE *out, const json_t *finding)
{
    write_kind(out, finding);
    JSON_EACH (frame, json_object_get(finding, "stack")) {
        if (frame_index == 2)
            break;
        fputs(frame_index ? " < " : " at ", out);
        text_fill_plain(out, frame, text_short_location(frame));
    }
}

static void write_consequences(FILE *out, const json_t *finding)
{
    const json_t *consequences = json_object_get(finding, "consequences");
    size_t count = json_array_size(consequences);
    if (count)
        fprintf(out, "  " CYAN "%zu more finding%s the same cause:" NORMAL "\n", count,
                count == 1 ? " has" : "s have");
    for (size_t i = 0; i < count && i < CONSEQUENCES_SHOWN; i++) {
        fputs("    ", out);
        write_in_brief(out, json_array_get(consequences, i));
        text_fill_plain(out, json_array_get(consequences, i), ": {message} ({ranks})\n");
    }
    if (count > CONSEQUENCES_SHOWN)
        fprintf(out, "    and %zu more, which --json and --html list\n",
                count - CONSEQUENCES_SHOWN);
}

/* As when all ranks of a deadlock wait at one line. */
static bool was_shown_before(const json_t *list, size_t index)
{
    const json_t *related = json_array_get(list, index), *earlier = json_array_get(list, index - 1);
    return index &&
           json_equal(json_object_get(related, "label"), json_object_get(earlier, "label")) &&
           json_equal(json_object_get(related, "stack"), json_object_get(earlier, "stack"));
}

/* The stacks of a stall's culprits come before the finding's own. */
static void write_related(FILE *out, const json_t *finding, bool of_culprits)
{
    JSON_EACH (related, json_object_get(finding, "related")) {
        if (text_starts_with(json_get_text(related, "label"), "the stack of rank") != of_culprits)
            continue;
        text_fill_plain(out, related,
                        text_related_needs_rank(finding, related)
                            ? "  " CYAN "{label} (rank {rank}):" NORMAL "\n"
                            : "  " CYAN "{label}:" NORMAL "\n");
        if (was_shown_before(json_object_get(finding, "related"), related_index))
            fputs("    the same stack\n", out);
        else
            write_stack(out, related);
    }
}

static void write_colored(FILE *out, const json_t *finding)
{
    fputs("mpiguard: ", out);
    write_kind(out, finding);
    text_fill_plain(out, finding, ": " BOLD "{message}" NORMAL " ({ranks})\n");
    JSON_EACH (detail, json_object_get(finding, "details"))
        text_fill_plain(out, detail, "  {}\n");
    write_related(out, finding, true);
    if (json_array_size(json_object_get(finding, "stack"))) {
        fputs("  " CYAN, out);
        text_fill_plain(out, finding, text_stack_label(finding));
        fputs(":" NORMAL "\n", out);
    }
    write_stack(out, finding);
    write_related(out, finding, false);
    text_write_tests(out, finding);
    text_fill_plain(out, finding,
                    "  " CYAN "help:" NORMAL " {help}; see `mpiguard explain {rule}`\n");
    write_consequences(out, finding);
}

/* Any escape character is ours, since text_write_plain drops others. Accepts NULL. */
static char *remove_color(char *text)
{
    char *end = text;
    for (char *rest = text; rest; strsep(&rest, "m")) {
        const char *piece = strsep(&rest, "\033");
        size_t length = strlen(piece);
        end = (char *)memmove(end, piece, length + 1) + length;
    }
    return text;
}

void text_write_finding(FILE *out, const json_t *finding)
{
    char *text = remove_color(text_render(write_colored, finding));
    fputs(text ?: "", out);
    free(text);
}

static bool wants_color(void)
{
    if (options.color != WHEN_AUTO)
        return options.color == WHEN_ALWAYS;
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(no_color && *no_color) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static void print(text_writer *write, const json_t *value)
{
    char *text = text_render(write, value);
    if (text)
        file_write_all(STDERR_FILENO, text, strlen(wants_color() ? text : remove_color(text)));
    free(text);
}

void text_print_finding(const json_t *finding)
{
    print(write_colored, finding);
}

static void write_late_consequence(FILE *out, const json_t *pair)
{
    fputs("mpiguard: ", out);
    write_in_brief(out, json_array_get(pair, 0));
    text_fill_plain(out, json_array_get(pair, 0), ": {message} ({ranks}); same cause as ");
    write_in_brief(out, json_array_get(pair, 1));
    fputc('\n', out);
}

void text_print_consequence(const json_t *finding, const json_t *cause)
{
    json_t *pair = json_pack("[OO]", finding, cause);
    print(write_late_consequence, pair);
    json_decref(pair);
}

void text_write_summary(FILE *out, const json_t *finding)
{
    fputs(json_get_text(finding, "message"), out);
    text_fill_plain(out, finding, " ({ranks})\n");
    JSON_EACH (detail, json_object_get(finding, "details"))
        text_fill_plain(out, detail, "{}\n");
    fprintf(out, "help: %s", json_get_text(finding, "help"));
}

void text_write_position(FILE *out, const json_t *record)
{
    text_fill_plain(out, record, "{signal} found {ranks}");
    text_fill_plain(out, record, *json_get_text(record, "call") ? " in {call}" : " outside MPI");
    int shown = 0;
    JSON_EACH (frame, json_object_get(record, "stack")) {
        if (shown == POSITION_FRAMES_SHOWN || frame_is_hidden(frame))
            continue;
        fputs(shown++ ? " < " : ", at ", out);
        text_fill_plain(out, frame, *json_get_text(frame, "function") ? "{function} (" : "? (");
        text_fill_plain(out, frame, text_short_location(frame));
        fputc(')', out);
    }
}
