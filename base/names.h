/* Comparing and building names and short texts, and suggesting the right name for a mistyped
 * one. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* To lower case, whatever the locale, and '_' to '-'. */
char name_fold(char letter);

/* In an identifier of C or Fortran. */
bool name_may_contain(char letter);

/* Letter case, and '_' for '-', make no difference. */
bool name_equals(const char *a, const char *b);

/* For a list that ends with NULL: the index of an equal name, or -1; and the most similar name. */
int name_index(const char *name, const char *const *names);
const char *name_nearest(const char *typed, const char *const *names);

/* Whether `text` matches one of the shell patterns, which have '|' between them, as in "a|b*".
 * They may use ksh's forms, such as "?(x)". NULL matches nothing. May use the heap. */
bool text_matches(const char *text, const char *patterns);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `prefixes` ends with NULL. Unlike text_matches, this is fast and needs no heap. */
static inline bool text_starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && (*text != **prefixes || !text_starts_with(text, *prefixes)))
        prefixes++;
    return *prefixes;
}

/* Appends to a string in an array, and cuts off what does not fit. */
#define TEXT_APPEND(array, ...)                                                                    \
    (void)snprintf((array) + strlen(array), sizeof(array) - strlen(array), __VA_ARGS__)

/* Cuts white space off both ends, in place. */
char *name_trim(char *text);

static inline const char *plural(unsigned long long count)
{
    return count == 1 ? "" : "s";
}
