/* Keeps passwords, tokens and keys out of what is logged and reported. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SECRET_MASK "***"

/* Whether a variable, option or header of this name holds a secret. */
bool secret_is_named(const char *name, size_t length);

/* Copies as much of a command line or value as fits into `out`, with a mask for each secret. Zero
 * bytes in `text` separate arguments, as in /proc/self/cmdline, and become spaces. Uses no heap. */
void secrets_hide(char *out, size_t capacity, const char *text, size_t size);
