/* The templates that all textual formats are written with. */
#pragma once

#include "base/json.h"

typedef void text_writer(FILE *out, const json_t *value);
typedef void text_escaper(FILE *out, const char *text);

/* Writes `template`, with each {key} replaced by that member of `value`, and {} by `value` itself.
 * Strings pass through `escape`. A sorted array of ranks becomes "rank 2" or "ranks 0-3, 7". */
void text_fill(FILE *out, text_escaper *escape, const json_t *value, const char *template);

/* Control characters, which could drive the terminal, become spaces or '?'. */
text_escaper text_write_plain;
/* text_fill with that. */
void text_fill_plain(FILE *out, const json_t *value, const char *template);

/* What `write` writes, as a new string; NULL if memory has run out. */
char *text_render(text_writer *write, const json_t *value);
