/* thread-level. */
#pragma once

#include "state/lifecycle.h"
#include "state/objects/request.h"
#include "state/pending/pending_buffer.h"

/* The thread that started MPI may always call it, and need take turns only when serialized. */
static inline bool threads_exempt(const struct thread *thread)
{
    return thread == lifecycle.main_thread &&
           lifecycle.thread_level_required != MPI_THREAD_SERIALIZED &&
           lifecycle.thread_level_provided != MPI_THREAD_SERIALIZED;
}

/* Around every other checked call. */
void threads_enter(struct call *call);
void threads_leave(struct call *call);
/* Around a collective, typed or general, once call.communicator is known. */
void threads_enter_collective(struct call *call);
void threads_leave_collective(struct call *call);
/* Around a completion call, once its requests are known. */
void threads_enter_completion(struct completion *completion);
void threads_leave_completion(struct completion *completion);
void threads_check_finalize(struct call *call);

/* Before the library runs a callback of this call. That may throw, and no leave step then comes. */
void threads_before_callback(struct call *call);

/* Counts the callbacks that this thread is running outside any checked call. The thread may then be
 * the library's own, whose calls the program cannot place. */
extern _Thread_local unsigned threads_unprompted_callbacks;

/* Steps of MPI_Session_init: note the level that it asks for and, before the session is counted as
 * open, the one that it was given. */
void threads_check_session(struct general *general);
void threads_record_session(struct general *general);
