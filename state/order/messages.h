/* Threads can order each other through MPI: by a message within their rank, or by way of other
 * ranks. No thread's clock travels, so whatever arrives counts as coming after all that has left.
 */
#pragma once

#include "state/call.h"

/* For task_release and task_acquire: stands for all other processes. */
extern const char messages_outside;

/* The first must come before the call's own event is made, since another thread may hear of the
 * call while it is still going on. The second comes when it has returned. Both are needed only
 * while tasks_are_concurrent. */
void messages_order_before(const struct call *call);
void messages_order_after(const struct call *call);

/* Before a call for which those two are left out, and so perhaps for the thread's next calls. */
void messages_order_skip(void);
