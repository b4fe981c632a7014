/* What keeps a finding from failing the run: the suppression files, the bundled known issues, and
 * --own. */
#pragma once

#include "report/blame.h"
#include "suppressions/suppression.h"

/* Prints the cause and returns false if a file or a path is wrong. */
bool suppress_configure(void);

/* Whether any frame of a stack may decide, now or when the logs are read again. Known issues alone
 * go by the first frames and the libraries. */
bool suppress_needs_whole_stacks(void);

/* If an entry matches the finding, puts its name into the member "suppressed". */
void suppress_finding(json_t *finding);

/* The same for a finding that is complete. If it is not suppressed and is somebody else's fault, it
 * gets "third_party", and perhaps "known_issue". An earlier verdict of --own stands unless this
 * process has that option too. */
void suppress_judge(json_t *finding);

/* Prints the one line that a third-party finding gets. */
void suppress_print_third_party(const json_t *finding);

const struct suppression *suppress_entries(void);

/* Whether the entry has matched nothing, although one of its rules was switched on. */
bool suppress_is_unused(const struct suppression *entry);

/* The file of --update-suppressions as it was read; "" if there was none. */
const char *suppress_text_to_update(void);
