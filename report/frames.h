/* Stacks as they are shown: arrays of symbolised frames, from the program's own call to main. */
#pragma once

#include "base/json.h"
#include "symbols/stack.h"

/* `stack` may be NULL. Only the first frame has its "source" line. */
json_t *frames_of_stack(const struct stack *stack);

/* Gives a record from signal_safe_emit, which has only "places", its stacks. */
void finding_resolve_places(json_t *finding);
