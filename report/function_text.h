/* For two rules, the stacks look alike whether a function is faulty or its caller has misused it.
 * The function's C source can tell. */
#pragma once

#include "base/json.h"

#include <stdbool.h>

/* Whether the text of the function in the finding's first frame has the whole fault: it loses a
 * request in a variable of its own, or it always sends before it receives. False if in doubt. */
bool function_text_has_fault(const json_t *finding);
