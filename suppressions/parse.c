#include "suppressions/suppression.h"

#include "base/names.h"
#include "base/options.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <utlist.h>

enum { KEY_FUN, KEY_SRC, KEY_OBJ, KEY_OFFSET, KEY_TEXT }; /* those for a frame come first */
static const char *const keys[] = {"fun",  "src",      "obj",     "offset",  "text",
                                   "call", "severity", "message", "related", NULL};
static const char *const valgrind_tools[] = {"Memcheck", "Helgrind",    "drd", "Addrcheck",
                                             "DHAT",     "exp-sgcheck", NULL};

struct parser {
    const char *path;
    const char *const *rule_names;
    char *rest;          /* of the text; NULL at its end */
    bool ends_in_binary; /* a zero byte has cut the text short */
    long number;
    char *line;    /* the last one read, from its first byte */
    char *comment; /* the last line that was passed over as one */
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

/* A '#' that follows no space is part of a name, as in "{lambda()#1}". */
static bool starts_comment(const char *line, const char *mark, bool is_name)
{
    if (mark == line + strspn(line, " \t"))
        return true;
    return strchr(" \t", mark[-1]) && !(is_name && isdigit((unsigned char)mark[1]));
}

/* The next line that is neither blank nor a comment, trimmed; NULL at the end or on failure. */
static char *next_line(struct parser *parser, bool is_name)
{
    while (!parser->has_failed && parser->rest) {
        size_t length = strcspn(parser->rest, "\r\n");
        bool is_crlf = text_starts_with(parser->rest + length, "\r\n");
        char *line = parser->line = strsep(&parser->rest, "\r\n");
        if (is_crlf)
            parser->rest++;
        parser->number++;
        if (length >= SUPPRESSION_LINE_BYTES_MAX)
            refuse(parser, "the line is longer than %d bytes", SUPPRESSION_LINE_BYTES_MAX - 1);
        if (!parser->rest && parser->ends_in_binary)
            refuse(parser, "the file is UTF-16 or binary; save it as UTF-8");
        blank_out(line, "\xef\xbb\xbf"); /* a byte order mark */
        blank_out(line, "\xc2\xa0");     /* a no-break space, as in text copied from a web page */
        char *mark = strchrnul(line, '#');
        while (*mark && !starts_comment(line, mark, is_name))
            mark = strchrnul(mark + 1, '#');
        if (*mark && mark == line + strspn(line, " \t")) {
            parser->comment = name_trim(mark);
            continue;
        }
        *mark = '\0';
        if (!parser->has_failed && *(line = name_trim(line)))
            return line;
    }
    return NULL;
}

static bool set_pattern(struct parser *parser, char **field, const char *key, const char *text)
{
    if (!*text)
        return refuse(parser, "'%s:' needs a pattern, such as %s:*", key, key);
    if (*field)
        return refuse(parser, "'%s:' is given twice", key);
    *field = exit_if_null(strdup(text));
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
        char key[sizeof "offset"];
        int length = (int)strcspn(gap + 1, ":");
        bool fits = snprintf(key, sizeof key, "%.*s", length, gap + 1) < (int)sizeof key;
        int index = fits ? name_index(key, keys) : -1;
        if (index > KEY_FUN && index <= KEY_TEXT && gap[1 + length] && gap[2 + length] != ':') {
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
        char **fields[] = {[KEY_FUN] = &frame->function,
                           [KEY_OBJ] = &frame->object,
                           [KEY_OFFSET] = &frame->offset,
                           [KEY_TEXT] = &frame->text_hash};
        int index = name_index(key, keys);
        bool is_valid = index == KEY_SRC ? set_source(parser, frame, value)
                                         : set_pattern(parser, fields[index], key, value);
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
    if (name_equals(key, "message"))
        return set_pattern(parser, &entry->message, key, name_trim(line));
    if (name_equals(key, "related"))
        return set_pattern(parser, &entry->related, key, name_trim(line));
    if (name_equals(key, "severity")) {
        line = name_trim(line);
        if (!name_equals(line, "warning") && !name_equals(line, "error"))
            return refuse(parser, "the severity is warning or error, not '%.80s'", line);
        return set_pattern(parser, &entry->severity, key, line);
    }
    if (entry->frame_count == SUPPRESSION_FRAMES_MAX)
        return refuse(parser, "an entry takes at most %d frames", SUPPRESSION_FRAMES_MAX);
    struct frame_pattern *frame = &entry->frames[entry->frame_count++];
    entry->own_frame_count += !entry->related;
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

static bool is_kind(const char *line)
{
    char tool[16];
    size_t length = strcspn(line, ",:");
    snprintf(tool, sizeof tool, "%.*s", (int)length, line);
    const char *name = name_trim(tool);
    return line[length] && (name_equals(name, "mpiguard") || name_index(name, valgrind_tools) >= 0);
}

/* Returns the line after the kind. A name such as "#123" looks like a comment, and is one unless
 * the entry would then have no name. */
static char *parse_head(struct parser *parser, struct suppression *entry)
{
    parser->comment = NULL;
    char *name = next_line(parser, true), *comment = parser->comment;
    char *line = text_matches(name, "{|}") ? name : next_line(parser, false);
    if (!line || strcmp(line, "{") == 0)
        return NULL;
    if (comment && is_kind(name) && !is_kind(line)) {
        entry->name = exit_if_null(strdup(comment));
        name[strcspn(name, "#")] = '\0';
        parse_kind(parser, entry, name);
        return line;
    }
    if (strcmp(line, "}") == 0) {
        refuse(parser, "an entry needs a name, then mpiguard:RULE");
        return NULL;
    }
    entry->name = exit_if_null(strdup(name));
    parse_kind(parser, entry, line);
    return next_line(parser, false);
}

static bool parse_entry(struct parser *parser, struct suppression *entry)
{
    for (char *line = parse_head(parser, entry); line && strcmp(line, "{") != 0;
         line = next_line(parser, false)) {
        if (strcmp(line, "}") == 0)
            return !parser->has_failed;
        if (entry->rules)
            parse_condition(parser, entry, line);
    }
    parser->number = entry->line;
    return refuse(parser, "this entry has no closing '}'");
}

bool suppressions_parse(struct suppression **list, char *text, size_t size, const char *path,
                        const char *const *rule_names)
{
    struct parser parser = {.path = path,
                            .rule_names = rule_names,
                            .rest = size ? text : NULL,
                            .ends_in_binary = size && strlen(text) < size};
    for (const char *line; (line = next_line(&parser, false));) {
        if (strcmp(line, "{") != 0)
            refuse(&parser, "expected '{' alone on a line to start an entry, not '%.80s'", line);
        struct suppression *entry = exit_if_null(malloc(sizeof *entry));
        *entry =
            (struct suppression){.file = path, .line = parser.number, .start = parser.line - text};
        bool is_ours = parse_entry(&parser, entry) && entry->rules;
        entry->end = parser.rest ? (size_t)(parser.rest - text) : size;
        if (is_ours)
            DL_APPEND(*list, entry);
        else
            suppressions_free(entry);
    }
    return !parser.has_failed;
}

bool suppressions_read(struct suppression **list, const char *path, const char *const *rule_names)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    ssize_t size = file ? getdelim(&text, &(size_t){0}, '\0', file) : -1;
    bool is_valid = file && !ferror(file) && (size >= 0 || feof(file))
                        ? suppressions_parse(list, text, size > 0 ? size : 0, path, rule_names)
                        : complain("cannot read the suppressions in %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    free(text);
    return is_valid;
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
            free(entry->frames[i].offset);
            free(entry->frames[i].text_hash);
        }
        free(entry->name);
        free(entry->rules);
        free(entry->call);
        free(entry->severity);
        free(entry->message);
        free(entry->related);
        free(entry);
    }
}
