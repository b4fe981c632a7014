/* Decides when a forced outcome will not come about. A long wait alone says nothing, since the rank
 * that must act may compute, run under valgrind or be held in a debugger. So the watcher thread
 * asks all ranks what they do, and the rank gives up once every one of them is blocked. */
#pragma once

#include "interpose/replay/steps.h"

/* From the first to the second, an outcome is being forced. */
void forced_wait_begin(const struct outcome *outcome);
void forced_wait_end(void);

/* Leaves the record if the watcher has decided to give up. `outcome` is one that has yet to come
 * about. */
void forced_wait_check(const struct outcome *outcome);

/* All three, for a thread that tries again and again. NULL once it waits no longer. */
void forced_wait_for(const struct outcome *outcome);

/* Repeats an attempt until it returns true, and serves the other ranks meanwhile. */
void forced_wait_repeat(bool (*attempt)(void *subject), void *subject);
