#include "base/names.h"
#include "state/memory/call_source.h"

#include "symbols/source_match.h"
#include "symbols/statement_lines.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

/* What does not fit is cut off. No later line may follow the gap. */
static void append(struct statement *statement, const char *text, size_t length)
{
    size_t used = strlen(statement->text);
    if (used + 2 > sizeof statement->text)
        return;
    length = MIN(length, sizeof statement->text - used - 2);
    memcpy(statement->text + used, text, length);
    memcpy(statement->text + used + length, "\n", 2);
}

static bool ends_in_ampersand(const char *text)
{
    size_t length = strcspn(text, "!");
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return length && text[length - 1] == '&';
}

/* Only in fixed form does column 6 mark a continuation, and column 1 a comment. */
static void read_fortran(struct statement *statement, const struct source_file *file,
                         struct line_range range)
{
    for (long line = range.first; line <= range.last; line++) {
        const char *text = source_line(file, line);
        bool is_later = line != range.first;
        if (is_later && !ends_in_ampersand(source_line(file, line - 1)) && strspn(text, " ") == 5 &&
            text[5])
            text += 6;
        else if (!is_later && line != range.last && !ends_in_ampersand(text) && *text &&
                 strchr("cCdD*", *text))
            continue;
        append(statement, text, strcspn(text, "!"));
    }
    for (char *letter = statement->text; *letter; letter++)
        *letter = (char)(*letter == '&' ? ' ' : tolower((unsigned char)*letter));
}

static void blank_comments(char *text)
{
    for (char *at = text; (at = strchr(at, '/')); at++) {
        const char *end = at[1] == '/'   ? strchr(at, '\n')
                          : at[1] == '*' ? strstr(at + 2, "*/")
                                         : NULL;
        if (end)
            memset(at, ' ', end - at + (*end == '*' ? 2 : 0));
    }
}

static void read_c(struct statement *statement, const struct source_file *file,
                   struct line_range range)
{
    for (long line = range.first; line <= range.last; line++)
        append(statement, source_line(file, line), strlen(source_line(file, line)));
    blank_comments(statement->text);
}

void statement_read_lines(struct statement *statement, const struct source_file *file,
                          struct line_range range, bool is_fortran)
{
    *statement = (struct statement){.is_fortran = is_fortran};
    (is_fortran ? read_fortran : read_c)(statement, file, range);
}

void statement_read(struct statement *statement, const struct code_site *site, const char *path,
                    long line)
{
    bool is_fortran = site->is_fortran;
    *statement = (struct statement){.is_fortran = is_fortran};
    enum source_match match =
        path && line > 0 ? source_match(site->module, site->unit, path, line) : SOURCE_DIFFERS;
    if (match == SOURCE_DIFFERS)
        return;
    const struct source_file *file = source_open(path);
    if (source_line(file, line))
        statement_read_lines(statement, file, statement_lines(file, line, is_fortran), is_fortran);
    statement->is_proven = match == SOURCE_MATCHES;
}

size_t statement_name_length(const char *text)
{
    size_t length = 0;
    while (name_may_contain(text[length]))
        length++;
    return length;
}

char *statement_find(const struct statement *statement, const char *from, const char *name)
{
    char *(*find)(const char *, const char *) = statement->is_fortran ? strcasestr : strstr;
    for (char *at; *name && (at = find(from, name)); from = at + 1)
        if ((at == statement->text || !name_may_contain(at[-1])) &&
            !name_may_contain(at[strlen(name)]))
            return at;
    return NULL;
}

bool statement_names(const struct statement *statement, const char *name)
{
    return statement_find(statement, statement->text, name);
}

unsigned statement_split(struct statement *statement, const char *function,
                         char *arguments[STATEMENT_ARGUMENTS_MAX])
{
    char *in = statement_find(statement, statement->text, function);
    if (!in || statement_find(statement, in + 1, function))
        return 0;
    in += strlen(function);
    in += strspn(in, " \t\n");
    if (*in++ != '(')
        return 0;
    char *out = arguments[0] = in;
    for (unsigned count = 1, depth = 0; *in && !strchr("\"'#", *in); in++) {
        char letter = *in;
        if (depth == 0 && (letter == ',' || letter == ')')) {
            *out++ = '\0';
            if (letter == ')' || count == STATEMENT_ARGUMENTS_MAX)
                return letter == ')' ? count : 0;
            arguments[count++] = out;
        } else if (!isspace((unsigned char)letter)) {
            depth += !!strchr("([{", letter) - !!strchr(")]}", letter);
            *out++ = letter;
        }
    }
    return 0;
}
