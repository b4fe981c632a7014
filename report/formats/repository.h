/* Paths of source files as GitHub or GitLab knows them: from the root of the repository. */
#pragma once

#include "base/json.h"

/* The path of a frame's file from the root of the repository, or NULL if it lies outside. The root
 * is --source-root; else the CI system's checkout; else the git work tree of the current folder, or
 * of the file; else the current folder. */
const char *repository_path(const json_t *frame);

/* The frame to point at: the innermost in the repository, else the innermost with a line, else the
 * innermost. NULL for an empty stack. */
const json_t *repository_best_frame(const json_t *stack);
/* The same for a finding, which falls back on its related stacks. */
const json_t *repository_finding_frame(const json_t *finding);
