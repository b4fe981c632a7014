/* The two ways in which mpiguard runs a command. Both return the exit status. */
#pragma once

#include "cli/environment.h"

/* Around whatever starts jobs. */
int run_around(char **command);
/* As one rank of a job, which a launcher has started. */
int run_inside(char **command);
