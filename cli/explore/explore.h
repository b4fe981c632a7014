/* --explore: runs the command again with other outcomes of its races, to see whether one fails. */
#pragma once

#include "cli/child.h"
#include "report/merge/merge.h"

/* Before the first run: has it recorded. False, with the cause printed, if that cannot be done. */
bool explore_prepare(void);

/* After it, and before merge_finish. `child` is the first run's, and gets any interruption. */
void explore(char **command, struct merge *merge, const char *log_folder, struct child *child);
