/* The two ways in which mpiguard runs a command. Both return the exit status. */
#pragma once

#include "report/merge/merge.h"

/* Around whatever starts jobs. */
int run_around(char **command);
/* As one rank of a job, which a launcher has started. */
int run_inside(char **command);

/* Tells ranks where to log. Prints the cause and returns false if that fails. */
bool run_prepare_ranks(const char *folder, const char *collector);
/* Prints the likely cause if the logs in `folder` show no checked process. */
void run_explain_if_unchecked(const struct merge *merge, const char *folder);
