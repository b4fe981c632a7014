/* thread-level: which threads may call MPI, when, and on which objects. */
#pragma once

#include "report/finding.h"
#include "state/lifecycle.h"
#include "state/objects/request.h"
#include "state/thread.h"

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

/* After MPI_Session_init, before the session is counted as open: notes the level that it was given.
 */
void threads_record_session(struct general *general);

/* Whether nothing is known that forbids calls by several threads at once. */
bool level_allows_overlap(void);
/* Begins a finding about a call that overlaps with the one that `other` is making. */
struct finding *level_begin_overlap(struct call *call, enum rule rule, const struct thread *other);

/* Marks something as in use by `thread`. Returns the other thread whose mark was there, if any. A
 * program that orders its calls orders these loads and stores too, so they need only be atomic. */
static inline const struct thread *thread_mark(_Atomic(struct thread *) *mark,
                                               struct thread *thread)
{
    const struct thread *other = PEEK(*mark);
    POKE(*mark, thread);
    return UNLIKELY(other && other != thread) && !other->has_ended ? other : NULL;
}

static inline void thread_unmark(_Atomic(struct thread *) *mark, const struct thread *thread)
{
    if (PEEK(*mark) == thread)
        POKE(*mark, NULL);
}
