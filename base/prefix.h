#pragma once

#include "base/names.h"

/* `prefixes` ends with NULL. Unlike text_matches, this is fast and needs no heap. */
static inline bool text_starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && (*text != **prefixes || !text_starts_with(text, *prefixes)))
        prefixes++;
    return *prefixes;
}
