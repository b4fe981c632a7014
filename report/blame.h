/* Decides from a finding's stacks whether the user's code can have caused it. */
#pragma once

#include "base/json.h"

#include <stdbool.h>

/* In the rank, which sees the sources that a reader of its log may not. */
void blame_gather_evidence(json_t *finding);

/* False if in doubt. docs/ownership.md gives the reasoning. */
bool blame_is_third_party(const json_t *finding);

/* The verdict that suppress_judge has stored. */
static inline bool finding_is_third_party(const json_t *finding)
{
    return json_is_true(json_object_get(finding, "third_party"));
}

/* Once the finding is judged. The verdict stays the same, and the log stays small. */
void blame_drop_needless_evidence(json_t *finding);
