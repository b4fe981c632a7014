/* The files that --json and its like ask for. Nothing but an earlier one of the same kind is ever
 * replaced. The functions that return false have printed the cause. */
#pragma once

#include "report/merge/merge.h"

/* Refuses a file that cannot or must not be written, before a long run instead of after it. */
bool report_files_check(void);

/* NULL if no file is asked for. */
const char *report_files_first(void);

/* Makes the reports of an earlier run say `reason`, in case this run never writes its own. */
void report_files_invalidate(const char *reason);

bool report_files_write(const struct merge *merge);

/* An existing baseline is kept unless the command succeeded and the merge is complete. */
bool report_files_write_baseline(const struct merge *merge, bool has_command_failed);
