/* Signal handlers of the program's, which can act at any time and without any rank's help. */
#pragma once

#include <stdbool.h>

/* Handlers that appear between these two calls are the library's, and do not count. */
void interruptions_begin_ignoring(void);
void interruptions_end_ignoring(void);

/* Whether it has one for a signal that may come from outside. */
bool interruptions_are_possible(void);
/* Whether a timer may run one within so many seconds. */
bool interruptions_are_due(double seconds);
