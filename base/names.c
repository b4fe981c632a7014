#include "base/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/param.h>

enum { LONGEST_COMPARED = 48 };

char name_fold(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return (char)(letter - 'A' + 'a');
    return (char)(letter == '_' ? '-' : letter);
}

bool name_may_contain(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

bool name_equals(const char *a, const char *b)
{
    for (; name_fold(*a) == name_fold(*b); a++, b++)
        if (!*a)
            return true;
    return false;
}

int name_index(const char *name, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (name_equals(name, names[i]))
            return i;
    return -1;
}

/* glibc recurses at each turn of "*(x)" or "+(x)", so those are not for text that may be long. */
bool text_matches(const char *text, const char *patterns)
{
    char pattern[strlen(patterns) + sizeof "@()"];
    snprintf(pattern, sizeof pattern, "@(%s)", patterns);
    return text && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

char *name_trim(char *text)
{
    text += strspn(text, " \t\r\n\v\f");
    char *end = text + strlen(text);
    while (end > text && strchr(" \t\r\n\v\f", end[-1]))
        *--end = '\0';
    return text;
}

/* A letter that is left out costs a third of a wrong one, since people abbreviate. */
static unsigned edit_distance(const char *typed, const char *right)
{
    enum { OMITTED = 1, WRONG = 3 };
    size_t length = strnlen(right, LONGEST_COMPARED);
    unsigned row[LONGEST_COMPARED + 1] = {0};
    for (size_t j = 0; j <= length; j++)
        row[j] = j * OMITTED;
    for (size_t i = 0; typed[i] && i < LONGEST_COMPARED; i++) {
        unsigned diagonal = row[0];
        row[0] += WRONG;
        for (size_t j = 1; j <= length; j++) {
            unsigned replaced =
                diagonal + (name_fold(typed[i]) == name_fold(right[j - 1]) ? 0 : WRONG);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j] + WRONG, row[j - 1] + OMITTED));
        }
    }
    /* What follows a whole word costs next to nothing: "halt" is nearer "halt-on-error" than
     * "help". */
    unsigned least = row[length];
    for (size_t j = 1; j < length; j++)
        if (right[j] == '-')
            least = MIN(least, row[j] + OMITTED);
    return least;
}

const char *name_nearest(const char *typed, const char *const *names)
{
    const char *best = *names;
    for (; *names; names++)
        if (edit_distance(typed, *names) < edit_distance(typed, best))
            best = *names;
    return best;
}
