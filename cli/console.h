/* What the command prints on standard error: findings as they come, and the summary at the end. */
#pragma once

#include "report/merge/merge.h"

/* Prints those of the first `limit` findings that have not been printed. */
void console_print_findings(struct merge *merge, size_t limit);

/* After merge_finish: the remaining findings, what is new about the others, and the totals. */
void console_print_rest(struct merge *merge);

/* A part of console_print_rest. It skips the gaps before the index `first`. */
void console_print_gaps(const struct merge *merge, size_t first);
