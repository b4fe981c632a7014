/* When two findings are the same one. These hashes are equal in every process. */
#pragma once

#include "base/json.h"

#include <stdint.h>

/* The rule, severity, call and whole stack. */
uint64_t finding_id(const json_t *finding);

/* The same with only the top few frames. One cause is one finding. */
uint64_t finding_cause(const json_t *finding);

/* The same with only the top frame, and the message but for its numbers: a fault in shared code has
 * one site, whichever test reaches it. */
uint64_t finding_site(const json_t *finding);

/* Like the cause, with the text of the line for its number, so that it outlives edits elsewhere. */
uint64_t finding_fingerprint(const json_t *finding);
