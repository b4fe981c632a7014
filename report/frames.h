/* Stacks as they are shown: arrays of symbolised frames, from the program's own call to main. */
#pragma once

#include "base/json.h"
#include "symbols/stack.h"

#include <stdbool.h>

/* `stack` may be NULL. Only the first frame, and the first of a script outside of packages, has its
 * "source" line. */
json_t *frames_of_stack(const struct stack *stack);

/* The same for the stack of an MPI call, whose name may be NULL. Wrappers that have left no frame
 * become "tail_calls" of the first one: in the stack they would change its fingerprint. */
json_t *frames_of_call(const struct stack *stack, const char *call);

/* A hash of the program's first `depth` frames, of any script, and of the objects that the other
 * frames lie in. It needs no symbols. */
uint64_t frames_outline(const struct stack *stack, unsigned depth);

/* Gives a record from signal_safe_emit, which has only "places", its stacks. */
void finding_resolve_places(json_t *finding);

/* Whether a return address is in neither mpiguard, the MPI library nor libc. */
bool frame_is_the_programs(const void *frame);

/* Whether its file is where pip or CMake puts other people's code, even within a checkout. */
bool frame_is_of_package(const json_t *frame);

bool frame_is_of_mpi4py(const json_t *frame);

/* Adds a frame, which may be NULL, to a hash. It goes by the line if there is one, since a compiler
 * may make several calls of one line. Logs hold such hashes, as the keys of clues. */
uint64_t frame_hash_line(uint64_t hash, const json_t *frame);

/* Whether it is one of the interpreter's own, in a stack that has the script's frames as well. */
static inline bool frame_is_hidden(const json_t *frame)
{
    return json_is_true(json_object_get(frame, "interpreter"));
}
