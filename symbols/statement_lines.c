#include "symbols/statement_lines.h"

#include <ctype.h>
#include <string.h>

enum { REACH = 12 };

static bool fortran_continues_after(const struct source_file *file, long line)
{
    const char *text = source_line(file, line), *next = source_line(file, line + 1);
    if (!text || !next)
        return false;
    size_t length = strcspn(text, "!");
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    bool is_fixed_form = strspn(next, " ") == 5 && next[5] && strchr("&$+*.>123456789", next[5]) &&
                         !isdigit((unsigned char)next[6]);
    return (length && text[length - 1] == '&') || is_fixed_form;
}

/* The parentheses that the line opens, less those that it closes, outside strings and comments. */
static int parentheses_opened(const char *text)
{
    int opened = 0;
    for (char quote = 0; *text; text++) {
        if (quote && *text == '\\' && text[1])
            text++;
        else if (quote)
            quote = (char)(*text == quote ? 0 : quote);
        else if (*text == '"' || *text == '\'')
            quote = *text;
        else if (*text == '#' || (*text == '/' && text[1] == '/'))
            break;
        else if (*text == '/' && text[1] == '*')
            text = (strstr(text + 2, "*/") ?: strchr(text, '\0') - 2) + 1;
        else
            opened += (*text == '(') - (*text == ')');
    }
    return opened;
}

/* "MPI_Send" on one line and "(" on the next is rare, but legal. */
static bool arguments_follow(const char *text, const char *next)
{
    return !strchr(text, ';') && next[strspn(next, " \t")] == '(';
}

struct line_range statement_lines(const struct source_file *file, long line, bool is_fortran)
{
    struct line_range range = {line, line};
    if (is_fortran) {
        while (line - range.first < REACH && fortran_continues_after(file, range.first - 1))
            range.first--;
        while (range.last - line < REACH && fortran_continues_after(file, range.last))
            range.last++;
        return range;
    }
    for (int open = 0; range.last - line < REACH && source_line(file, range.last + 1);
         range.last++) {
        const char *text = source_line(file, range.last);
        open += parentheses_opened(text);
        if (open <= 0 && !arguments_follow(text, source_line(file, range.last + 1)))
            break;
    }
    return range;
}
