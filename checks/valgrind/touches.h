/* buffer-in-use under valgrind: the program ran into the fence around a pending buffer. */
#pragma once

#include "state/pending/pending_buffer.h"
#include "state/valgrind/memcheck_text.h"

/* memcheck cannot allow reads and forbid writes, so a fence around a send buffer makes errors of
 * legal reads. That is acceptable only if `log_is_private`: if nobody sees those errors but us. */
void touches_start(bool log_is_private);
bool touch_wants_fence(const struct pending_buffer *pending_buffer);

enum touch {
    TOUCH_NONE,       /* the error has nothing to do with a fence */
    TOUCH_LEGAL_READ, /* of a send buffer */
    TOUCH_SETTLED,    /* reported, or not provably wrong */
};

enum touch touch_judge(const struct memcheck_message *message);

/* Later sends from the lines that are pending now get no fence. */
void touch_stop_fencing_current_sends(void);
