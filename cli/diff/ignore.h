#pragma once

#include "cli/diff/run.h"

/* Marks the operations that have a frame whose function, file or place matches the pattern. Returns
 * whether there is one. */
bool run_ignore(struct run *run, const char *pattern);
