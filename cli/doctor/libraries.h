/* The MPI libraries on this machine, and whether mpiguard can check each. */
#pragma once

#include "base/json.h"

/* Adds them to the diagnosis. Returns {"path", "self_test"} for those that can be checked, the one
 * that most likely belongs to the launcher first. `launch_line` may be empty. */
json_t *libraries_examine(char *const *launch_line);
