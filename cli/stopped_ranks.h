/* Tells the user of ranks that wait for a debugger. A test suite may hide what a rank prints, so
 * the ranks only log it. */
#pragma once

#include "report/merge/merge.h"

/* Announces those that the logs have shown since the last call, after the findings so far. */
void stopped_ranks_announce(struct merge *merge);
