/* Tests of how a string starts. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `prefixes` ends with NULL. */
static inline bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && (*text != **prefixes || !starts_with(text, *prefixes)))
        prefixes++;
    return *prefixes;
}
