/* Whether the main thread knows that it is the main one. For each loop with a static schedule, GCC
 * itself asks for the thread's number, and that tells the program nothing. */
#pragma once

#include "state/order/task.h"

/* Before task_note_identity. `site` is the return address of the call that asks. */
void identity_note_question(const struct task_thread *thread, const void *site);

/* For the main thread: whether the program may have asked, since the region began. */
bool identity_may_be_known(void);
