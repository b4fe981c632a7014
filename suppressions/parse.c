#include "suppressions/suppression.h"

#include "base/names.h"
#include "base/options.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <utlist.h>

static const char *const keys[] = {"fun", "src", "obj", "call", "severity", NULL};
static const char *const valgrind_tools[] = {"Memcheck", "Helgrind",    "drd", "Addrcheck",
                                             "DHAT",     "exp-sgcheck", NULL};

struct parser {
    const char *path;
    const char *const *rule_names;
    char *rest;          /* of the text; NULL at its end */
    bool ends_in_binary; /* a zero byte has cut the text short */
    long number;
    bool has_failed;
};

/* Prints the file, the line and the cause, for the first failure only. Returns false. */
static PRINTF_LIKE(2) bool refuse(struct parser *parser, const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!parser->has_failed)
        complain("%s:%ld: %s", parser->path, parser->number, cause);
    parser->has_failed = true;
    return false;
}

static void blank_out(char *text, const char *unwanted)
{
    while ((text = strstr(text, unwanted)))
        memset(text, ' ', strlen(unwanted));
}

/* The next line that is neither blank nor a comment, trimmed; NULL at the end or on failure. */
static char *next_line(struct parser *parser)
{
    while (!parser->has_failed && parser->rest) {
        size_t length = strcspn(parser->rest, "\r\n");
        bool is_crlf = text_starts_with(parser->rest + length, "\r\n");
        char *line = strsep(&parser->rest, "\r\n");
        if (is_crlf)
            parser->rest++;
        parser->number++;
        if (length >= SUPPRESSION_LINE_BYTES_MAX)
            refuse(parser, "the line is longer than %d bytes", SUPPRESSION_LINE_BYTES_MAX - 1);
        if (!parser->rest && parser->ends_in_binary)
            refuse(parser, "the file is UTF-16 or binary; save it as UTF-8");
        blank_out(line, "\xef\xbb\xbf"); /* a byte order mark */
        blank_out(line, "\xc2\xa0");     /* a no-break space, as in text copied from a web page */
        /* A '#' that follows no space is part of a name, as in "{lambda()#1}". */
        char *mark = strchrnul(line, '#');
        while (*mark && mark > line && !strchr(" \t", mark[-1]))
            mark = strchrnul(mark + 1, '#');
        *mark = '\0';
        if (!parser->has_failed && *(line = name_trim(line)))
            return line;
    }
    return NULL;
}

/* Only '*' and '?' are wild, as in valgrind: a bracket belongs to a name such as operator[]. */
static bool set_pattern(struct parser *parser, char **field, const char *key, const char *text)
{
    if (!*text)
        return refuse(parser, "'%s:' needs a pattern, such as %s:*", key, key);
    if (*field)
        return refuse(parser, "'%s:' is given twice", key);
    char *end = *field = exit_if_null(malloc(2 * strlen(text) + 1));
    for (; *text; *end++ = *text++) {
        if (*text == '\\' && text[1])
            *end++ = *text++;
        else if (*text == '[' || *text == '\\')
            *end++ = '\\';
    }
    *end = '\0';
    return true;
}

static bool set_source(struct parser *parser, struct frame_pattern *frame, char *text)
{
    char *colon = strrchr(text, ':');
    if (colon) {
        char *end;
        frame->line = strtol(colon + 1, &end, 10);
        if (*end || frame->line <= 0)
            return refuse(parser, "'%s' is not a line number; write src:FILE or src:FILE:LINE",
                          colon + 1);
        *colon = '\0';
    }
    return set_pattern(parser, &frame->source, "src", name_trim(text));
}

/* Cuts the line before a further condition on the same frame, and returns that, or NULL. */
static char *split_conditions(char *line)
{
    for (char *gap = line; (gap = strpbrk(gap, " \t")); gap++) {
        bool is_key = strncasecmp(gap + 1, "src:", 4) == 0 || strncasecmp(gap + 1, "obj:", 4) == 0;
        if (is_key && gap[strlen(" src:")] != ':') {
            *gap = '\0';
            return gap + 1;
        }
    }
    return NULL;
}

static bool parse_frame(struct parser *parser, struct frame_pattern *frame, const char *key,
                        char *value)
{
    for (;;) {
        char *further = split_conditions(value);
        value = name_trim(value);
        bool is_valid = name_equals(key, "src") ? set_source(parser, frame, value)
                        : name_equals(key, "obj")
                            ? set_pattern(parser, &frame->object, key, value)
                            : set_pattern(parser, &frame->function, key, value);
        if (!is_valid || !further)
            return is_valid;
        key = strsep(&further, ":");
        value = further;
    }
}

static bool parse_condition(struct parser *parser, struct suppression *entry, char *line)
{
    bool is_ellipsis = strcmp(line, "...") == 0;
    if (!is_ellipsis && !strchr(line, ':'))
        return refuse(parser, "expected fun:, src:, obj:, call:, '...' or '}', not '%.80s'", line);
    const char *key = name_trim(strsep(&line, ":"));
    if (!is_ellipsis && name_index(key, keys) < 0)
        return refuse(parser, "unknown key '%.80s:'; did you mean '%s:'?", key,
                      name_nearest(key, keys));
    if (name_equals(key, "call"))
        return set_pattern(parser, &entry->call, key, name_trim(line));
    if (name_equals(key, "severity")) {
        line = name_trim(line);
        if (!name_equals(line, "warning") && !name_equals(line, "error"))
            return refuse(parser, "the severity is warning or error, not '%.80s'", line);
        return set_pattern(parser, &entry->severity, key, line);
    }
    if (entry->frame_count == SUPPRESSION_FRAMES_MAX)
        return refuse(parser, "an entry takes at most %d frames", SUPPRESSION_FRAMES_MAX);
    struct frame_pattern *frame = &entry->frames[entry->frame_count++];
    frame->is_ellipsis = is_ellipsis;
    return is_ellipsis || parse_frame(parser, frame, key, line);
}

static bool names_a_rule(const char *pattern, const char *const *rule_names)
{
    for (; *rule_names; rule_names++)
        if (fnmatch(pattern, *rule_names, 0) == 0)
            return true;
    return false;
}

static bool parse_rules(struct parser *parser, struct suppression *entry, char *list)
{
    char *end = entry->rules = exit_if_null(malloc(strlen(list) + 2));
    while (list) {
        const char *pattern = end;
        for (const char *letter = name_trim(strsep(&list, ",")); *letter; letter++)
            *end++ = name_fold(*letter);
        *end = '\0';
        if (!names_a_rule(pattern, parser->rule_names))
            return refuse(parser, "unknown rule '%.80s'; did you mean '%s'?", pattern,
                          name_nearest(pattern, parser->rule_names));
        if (list)
            *end++ = '|';
    }
    return true;
}

/* Leaves `rules` NULL for an entry of a valgrind tool, so that one file can serve both. */
static bool parse_kind(struct parser *parser, struct suppression *entry, char *line)
{
    char *rules = strchr(line, ':');
    if (rules)
        *rules++ = '\0';
    char *tools = line;
    const char *tool = name_trim(strsep(&tools, ","));
    if (rules && name_index(tool, valgrind_tools) >= 0)
        return true;
    if (!rules || !name_equals(tool, "mpiguard"))
        return refuse(parser,
                      "expected mpiguard:RULE after the entry's name '%.80s', not '%.80s%s'",
                      entry->name, tool, rules ? ":" : "");
    return parse_rules(parser, entry, rules);
}

static bool parse_entry(struct parser *parser, struct suppression *entry)
{
    unsigned index = 0;
    for (char *line; (line = next_line(parser)); index++) {
        if (strcmp(line, "}") == 0)
            return index >= 2 || refuse(parser, "an entry needs a name, then mpiguard:RULE");
        if (strcmp(line, "{") == 0)
            break;
        if (index == 0)
            entry->name = exit_if_null(strdup(line));
        else if (index == 1)
            parse_kind(parser, entry, line);
        else if (entry->rules)
            parse_condition(parser, entry, line);
    }
    parser->number = entry->line;
    return refuse(parser, "this entry has no closing '}'");
}

bool suppressions_read(struct suppression **list, const char *path, const char *const *rule_names)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    ssize_t size = file ? getdelim(&text, &(size_t){0}, '\0', file) : -1;
    struct parser parser = {.path = path,
                            .rule_names = rule_names,
                            .rest = size > 0 ? text : NULL,
                            .ends_in_binary = size > 0 && !text[size - 1],
                            .has_failed = !file || ferror(file) || (size < 0 && !feof(file))};
    if (parser.has_failed)
        complain("cannot read the suppressions in %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    for (const char *line; (line = next_line(&parser));) {
        if (strcmp(line, "{") != 0)
            refuse(&parser, "expected '{' alone on a line to start an entry, not '%.80s'", line);
        struct suppression *entry = exit_if_null(malloc(sizeof *entry));
        *entry = (struct suppression){.file = path, .line = parser.number};
        if (parse_entry(&parser, entry) && entry->rules)
            DL_APPEND(*list, entry);
        else
            suppressions_free(entry);
    }
    free(text);
    return !parser.has_failed;
}

void suppressions_free(struct suppression *list)
{
    while (list) {
        struct suppression *entry = list;
        list = entry->next;
        for (unsigned i = 0; i < entry->frame_count; i++) {
            free(entry->frames[i].function);
            free(entry->frames[i].source);
            free(entry->frames[i].object);
        }
        free(entry->name);
        free(entry->rules);
        free(entry->call);
        free(entry->severity);
        free(entry);
    }
}
