/* What an mpiguard does with the --record and --replay of one that runs around it. Its jobs are
 * part of the outer command, and are numbered with that one's, unless it has such an option of its
 * own. */
#pragma once

#include <stdbool.h>

/* The first comes between the options of the environment and those of the command line, and the
 * second after both. */
void outer_record_find(void);
void outer_record_choose(void);

/* Whether the folder of --record or --replay is the outer command's. */
bool outer_record_is_shared(void);
/* For this mpiguard's log folder. Prints the cause and returns false on failure. */
bool outer_record_join(const char *log_folder);
