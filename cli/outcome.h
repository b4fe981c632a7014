/* What a run comes to, by its merged report. */
#pragma once

#include "report/merge/merge.h"

/* Prints the likely cause if the logs in `folder` show no checked process. */
void outcome_explain_if_unchecked(const struct merge *merge, const char *folder);

/* The exit status. `is_written` is false if a report file could not be. */
int outcome_status(const struct merge *merge, int command_status, bool is_written);
