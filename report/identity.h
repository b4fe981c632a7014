/* Hashes that say when two findings are the same. They are equal in every process, and users keep
 * fingerprints, so those must never change. */
#pragma once

#include "base/json.h"

#include <stdint.h>

/* The frames that tell one cause from another. */
enum { CAUSE_DEPTH = 3 };

/* The rule, severity, call and whole stack. */
uint64_t finding_id(const json_t *finding);

/* The same with only the top few frames. One cause is one finding. */
uint64_t finding_cause(const json_t *finding);

/* The same with only the top frame, and the message without its numbers. A fault in shared code
 * has one site, whichever test reaches it. */
uint64_t finding_site(const json_t *finding);

/* Like the cause, but with the text of the line in place of its number, so edits elsewhere keep it.
 */
uint64_t finding_fingerprint(const json_t *finding);
