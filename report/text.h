/* Findings as a person reads them. */
#pragma once

#include "base/json.h"

#include <stdbool.h>

void text_write_finding(FILE *out, const json_t *finding);
/* Without stacks, for formats that show those in their own way. */
void text_write_summary(FILE *out, const json_t *finding);
/* To standard error, in one write, so that ranks do not interleave. */
void text_print_finding(const json_t *finding);

/* The lines that list the jobs of a finding, if the report has several. */
void text_write_tests(FILE *out, const json_t *finding);
/* "rank 2" or "ranks 0-3, 7", from a sorted array. */
void text_write_ranks(FILE *out, const json_t *ranks);
/* "mesh.c:88", or "app+0x11a9" */
void text_write_position(FILE *out, const json_t *frame);
/* The same with no folders. */
void text_write_short_position(FILE *out, const json_t *frame);
/* Control characters, which could drive the terminal, become spaces or '?'. */
void text_write_plain(FILE *out, const char *text);

/* False if the rank of a related stack goes without saying. */
bool text_related_needs_rank(const json_t *finding, const json_t *related);

/* What `write` writes, as a new string; NULL if memory has run out. */
char *text_render(void (*write)(FILE *, const json_t *), const json_t *value);
