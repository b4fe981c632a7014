/* Pieces of the text of a finding. */
#pragma once

#include "base/json.h"
#include "base/macros.h"
#include "symbols/stack.h"

/* A short text that needs no freeing. Its `text` may be passed on in the same expression. */
struct phrase {
    char text[256];
};
struct phrase phrase_of(const char *format, ...) PRINTF_LIKE(1);
struct phrase phrase_of_list(const char *format, va_list arguments);

/* "counts[2]", or just the name for NO_INDEX. */
enum { NO_INDEX = -1 };
struct phrase phrase_of_element(const char *name, int64_t index);

/* The program's innermost frames, on one line: "halo.c:20 < main.c:8". */
struct phrase phrase_of_frames(const json_t *frames, unsigned depth);
struct phrase phrase_of_stack(const struct stack *stack, unsigned depth);
