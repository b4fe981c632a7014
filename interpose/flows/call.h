/* The steps that every checked call takes. */
#pragma once

#include "base/macros.h"
#include "base/options.h"
#include "checks/lifecycle/lifecycle.h"
#include "checks/threads/threads.h"
#include "interpose/valgrind/valgrind.h"
#include "interpose/watchpoints/watching.h"
#include "state/bindings.h"
#include "state/lifecycle.h"
#include "state/recorder.h"
#include "state/thread.h"

bool call_is_nested_slowly(const void *frame);

/* Whether the caller is the MPI library, a tool below us, or ourselves. */
static inline bool call_is_nested(const void *frame)
{
    const struct thread *thread = this_thread;
    return UNLIKELY(!thread || thread->is_inside_mpi) && call_is_nested_slowly(frame);
}

/* A language binding converts handles in each of the program's calls, and that is not checked. */
static inline bool conversion_is_unchecked(const void *caller)
{
    return bindings_contain(caller) && lifecycle_mpi_is_usable();
}

void call_find_outer(struct call *call);

/* `arguments` is the call itself, or its draft: see flows.h. */
static ALWAYS_INLINE void call_enter(struct call *call, const struct call *arguments,
                                     enum call_shape shape)
{
    struct thread *thread = arguments->thread;
    POKE(thread->is_inside_mpi, true);
    POKE(thread->current, call);
    recorder_note_call(thread, call, arguments, shape);
}

/* False if MPI is not running, and the call has nothing more to be checked. */
static ALWAYS_INLINE bool call_begin_as(struct call *call, enum call_shape shape)
{
    struct thread *thread = call->thread = this_thread;
    if (UNLIKELY(thread->suspended))
        call_find_outer(call);
    call_enter(call, call, shape);
    if (watching_is_awake())
        watching_enter_mpi(call);
    if (UNLIKELY(lifecycle.is_under_valgrind))
        valgrind_enter_mpi(call);
    if (UNLIKELY(!lifecycle_mpi_is_usable()))
        lifecycle_check_idle_call(call);
    if (UNLIKELY(!PEEK(thread->is_exempt)))
        threads_enter(call);
    return !call->is_untimely;
}

static ALWAYS_INLINE bool call_begin(struct call *call)
{
    return call_begin_as(call, CALL_ANY);
}

/* Whether call_enter is all that call_begin would do, valgrind aside. Only the main thread's calls
 * can be routine. */
static ALWAYS_INLINE bool call_is_routine(const struct thread *thread)
{
    return LIKELY(!thread->suspended && PEEK(thread->is_exempt) && !watching_is_awake() &&
                  lifecycle_mpi_is_usable());
}

/* The checks that need only the call's buffers. `described` differs from `call` in MPI_Start. */
void call_check_buffers(struct call *call, struct call *described);

/* Marks the end of this rank's own checks. The steps that involve other ranks come after it. */
static inline void call_forward(struct call *call)
{
    if (UNLIKELY(lifecycle.is_under_valgrind))
        valgrind_before_call(call);
}

static inline bool call_succeeded(const struct call *call)
{
    return LIKELY(call->result == MPI_SUCCESS);
}

/* Does not return if the error is fatal. */
void call_handle_failure(struct call *call);

static ALWAYS_INLINE void call_end(struct call *call)
{
    if (UNLIKELY(call->result | call->awaits_outcome) && !call->is_untimely)
        call_handle_failure(call);
    threads_leave(call);
    if (UNLIKELY(--watching_countdown <= 0))
        watching_leave_mpi(call);
    if (UNLIKELY(lifecycle.is_under_valgrind))
        valgrind_leave_mpi(call);
    struct thread *thread = call->thread;
    recorder_set_open_call(thread, 0);
    POKE(thread->current, NULL);
    POKE(thread->is_inside_mpi, false);
}

static inline bool level_is_full(void)
{
    return options.level == LEVEL_FULL;
}
