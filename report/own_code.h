/* Whose code a frame is, by the --own options. */
#pragma once

#include "base/json.h"

#include <stdbool.h>

enum code {
    CODE_OWN,
    CODE_DOUBTFUL, /* it may be the user's, so it counts as theirs */
    CODE_OTHER,
    CODE_RUNTIME, /* a language's runtime or a binding of MPI, which does what its caller says */
};

/* Prints the cause and returns false if a path does not exist. */
bool own_code_configure(void);

/* Whether --own names the frame's source or, for want of one, its object. */
bool own_code_has(const json_t *frame);

/* `stacks` is an array of all stacks of the frame's finding. */
enum code own_code_of(const json_t *frame, const json_t *stacks);

/* Whether the frame is in an executable, and all of that is somebody else's. */
bool own_code_is_other_program(const json_t *frame);

/* Whether it lies where package managers put things. This needs no --own. */
bool own_code_is_installed(const json_t *frame);
