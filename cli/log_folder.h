/* The private folder into which this run's ranks write. With --log-dir it lies in that folder, to
 * which the logs move at the end, so that the logs of other runs there stay out of this report. */
#pragma once

#include <stdbool.h>

/* Prints the cause and returns NULL on failure. A NULL `parent` is the temporary folder. */
char *log_folder_create(const char *parent);

/* The same in --log-dir, or else in a place that the ranks of this command are likely to see. */
char *log_folder_create_for(char *const *command);

/* Moves the logs in and below it to `kept_in`, or deletes them, and removes the folder. An mpiguard
 * that runs around this one gets them too. */
void log_folder_close(const char *folder, const char *kept_in);

/* Learns whether an mpiguard runs around this one. It comes after the options of the environment
 * are read, and before those of the command line. */
void log_folder_find_outer(void);
bool log_folder_has_outer(void);

/* Leaves a marker that says, to whoever reads these logs, that the run in `folder` is incomplete. A
 * NULL `reason` removes it. */
void log_folder_mark(const char *folder, const char *reason);
