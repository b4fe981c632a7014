/* The exit status that a merge comes to. */
#pragma once

#include "report/merge/merge.h"

/* `is_written` is false if a report file could not be. */
int outcome_status(const struct merge *merge, int command_status, bool is_written);
