#include "report/function_text.h"

#include "base/files.h"
#include "base/names.h"

#include <stdlib.h>

#define WORD "[A-Za-z0-9_]"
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

/* Counts the lines from `start` to `end` that match. */
static size_t count_lines(const char *start, const char *end, const char *patterns)
{
    size_t count = 0;
    for (size_t length; start < end; start += length + 1) {
        char *line = strndup(start, length = strcspn(start, "\n"));
        count += text_matches(line, patterns);
        free(line);
    }
    return count;
}

/* The request is the call's last argument. It is lost if it is declared in the function, and goes
 * nowhere but into MPI's own calls. */
static bool loses_request(const struct function_text *text)
{
    const char *last = memrchr(text->call, ',', strcspn(text->call, ";"));
    char name[64], declares[192], mentions[192], passes_to_mpi[192];
    if (!last || sscanf(last + 1, "%*[ \t\r\n&]%63[A-Za-z0-9_]", name) != 1)
        return false;
    snprintf(declares, sizeof declares, "+([ \t])MPI_Request*([!=*])[ ,]%s[[;, ]*", name);
    snprintf(mentions, sizeof mentions, "*[!A-Za-z0-9_]%s[!A-Za-z0-9_]*", name);
    snprintf(passes_to_mpi, sizeof passes_to_mpi,
             "*MPI_@(I|Wait|Test|Cancel)*(" WORD ")\\(*([!=;])%s*([!=])", name);
    /* The call itself may have its last argument on a line of its own. */
    const char *after = strchrnul(strchrnul(text->call, ';'), '\n');
    return count_lines(text->start, text->call, declares) == 1 &&
           count_lines(text->start, text->call, mentions) +
                   count_lines(after, text->end, mentions) ==
               1 + count_lines(text->start, text->call, passes_to_mpi) +
                   count_lines(after, text->end, passes_to_mpi);
}

/* With a branch, the caller may choose the order. */
static bool sends_first(const struct function_text *text)
{
    return !count_lines(text->start, text->end, "*[ \t}]@(else|case)?([ \t\r{]*)") &&
           !count_lines(text->start, text->call, RECEIVE_CALL) &&
           count_lines(text->call, text->end, RECEIVE_CALL);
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
