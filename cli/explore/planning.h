/* Plans a run that repeats an earlier one, as far as that does not depend on one changed match. */
#pragma once

#include "cli/explore/execution.h"

/* `position` is that of the step that `change` names. The plan's first items are the ranks' cuts,
 * in order. The caller frees it. */
replay_plan plan_around(const struct execution *execution, struct plan_item change,
                        uint64_t position);
