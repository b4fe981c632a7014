/* Paths of source files as GitHub or GitLab knows them: from the root of the repository. */
#pragma once

#include "base/json.h"

#include <stdbool.h>

/* The path of a frame's file from the root of the repository, or NULL if it lies outside. The root
 * is --source-root; else the CI system's checkout; else the git work tree of the current folder, or
 * of the file; else the current folder. */
const char *repository_path(const json_t *frame);

/* Writes a path as part of a URI. */
void repository_write_uri(FILE *out, const char *path);

/* The frame to point at. It is the innermost of the first of these kinds that the stack has: in
 * --own, in the repository, with a line, any. NULL for an empty stack. */
const json_t *repository_best_frame(const json_t *stack);
/* The same for a finding. A related stack is taken if only that reaches the user's code. */
const json_t *repository_finding_frame(const json_t *finding);

/* Whether a frame is known to lie in the user's code. */
bool repository_has_frame(const json_t *frame);
/* "src/mesh.c:88"; outside the repository, "mesh.c:88" or "app+0x11a9". */
void repository_write_location(FILE *out, const json_t *frame);
