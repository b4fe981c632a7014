/* What OpenMP's constructs need of the thread level, whichever thread happens to run them. */
#pragma once

#include "state/call.h"

/* For a call of the main thread, which `is_restricted` if thread levels apply to its function.
 * Returns whether its next call needs this check too. */
bool funneled_check(struct call *call, bool is_restricted, int asked, int provided);

/* On each thread of a team of several; and on the one that has started any region, after it. */
void funneled_begin_region(const void *site);
void funneled_end_region(void);
