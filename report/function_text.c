#include "report/function_text.h"

#include "base/files.h"
#include "base/names.h"

#include <stdlib.h>

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define RECEIVE_CALL "*MPI_@(Recv|Irecv|Mrecv|Probe|Mprobe|Start)*"

/* The function is taken to lie between braces that start their lines, as most styles have it. */
struct function_text {
    char *file;
    char *start, *call, *end; /* `call` is the start of the frame's line */
};

static bool read_function(const json_t *frame, struct function_text *text)
{
    /* A method's variables may be members, which last. Without "source", the file has changed. */
    if (!json_object_get(frame, "source") || strstr(json_get_text(frame, "function"), "::") ||
        !(text->file = file_read(json_get_text(frame, "path"), &(size_t){0})))
        return false;
    char *line = text->file;
    for (json_int_t number = 1; number < json_get_integer(frame, "line"); number++) {
        char *next = strchr(line, '\n');
        if (!next)
            return false;
        if (!strchr(" \t\r\n#", *line))
            text->start = memchr(line, '{', next - line) ? next + 1 : NULL;
        line = next + 1;
    }
    text->call = line;
    text->end = strstr(line, "\n}");
    return text->start && text->end;
}

/* Counts the lines from `start` to `end` that pass the test, which may change its copy of each. */
static size_t count_lines(const char *start, const char *end,
                          bool (*test)(char *line, const char *wanted), const char *wanted)
{
    size_t count = 0;
    for (size_t length; start < end; start += length + 1) {
        char *line = strndup(start, length = strcspn(start, "\n"));
        count += line && test(line, wanted);
        free(line);
    }
    return count;
}

static bool matches(char *line, const char *patterns)
{
    return text_matches(line, patterns);
}

/* Not as a pointer, and not with a value. */
static bool declares(char *line, const char *request)
{
    char pattern[128];
    snprintf(pattern, sizeof pattern, "MPI_Request*[ ,]%s[[;, ]*", request);
    line[strcspn(line, "=*")] = '\0';
    size_t indentation = strspn(line, " \t");
    return indentation && text_matches(line + indentation, pattern);
}

/* With no assignment after the call's start, by which the request might get elsewhere. */
static bool passes_to_mpi(char *line, const char *request)
{
    for (char *call = strrchr(line, '=') ?: line; (call = strstr(call, "MPI_")); call++) {
        const char *list = call + strspn(call, NAME_LETTERS);
        if (*list == '(' && text_matches(call, "MPI_@(I|Wait|Test|Cancel)*") &&
            memmem(list, strcspn(list, ";"), request, strlen(request)))
            return true;
    }
    return false;
}

/* The request is the call's last argument. It is lost if it is declared in the function, and goes
 * nowhere but into MPI's own calls. */
static bool loses_request(const struct function_text *text)
{
    const char *last = memrchr(text->call, ',', strcspn(text->call, ";"));
    char name[64], mention[128];
    if (!last || sscanf(last + 1, "%*[ \t\r\n&]%63[A-Za-z0-9_]", name) != 1)
        return false;
    snprintf(mention, sizeof mention, "*[!A-Za-z0-9_]%s[!A-Za-z0-9_]*", name);
    /* The call itself may have its last argument on a line of its own. */
    const char *after = strchrnul(strchrnul(text->call, ';'), '\n');
    return count_lines(text->start, text->call, declares, name) == 1 &&
           count_lines(text->start, text->call, matches, mention) +
                   count_lines(after, text->end, matches, mention) ==
               1 + count_lines(text->start, text->call, passes_to_mpi, name) +
                   count_lines(after, text->end, passes_to_mpi, name);
}

/* With a branch, the caller may choose the order. */
static bool sends_first(const struct function_text *text)
{
    return !count_lines(text->start, text->end, matches, "*[ \t}]@(else|case)?([ \t\r{]*)") &&
           !count_lines(text->start, text->call, matches, RECEIVE_CALL) &&
           count_lines(text->call, text->end, matches, RECEIVE_CALL);
}

bool function_text_has_fault(const json_t *finding)
{
    bool is_request = strcmp(json_get_text(finding, "rule"), "pending-request") == 0;
    if (!is_request && strcmp(json_get_text(finding, "rule"), "potential-deadlock") != 0)
        return false;
    struct function_text text = {0};
    bool has_fault = read_function(json_array_get(json_object_get(finding, "stack"), 0), &text) &&
                     (is_request ? loses_request(&text) : sends_first(&text));
    free(text.file);
    return has_fault;
}
