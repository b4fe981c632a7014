/* Wherever errors are fatal, a handler of ours replaces the library's, so that the error can be
 * reported before the job ends. The program cannot see it, and its own handlers stay in place. */
#pragma once

#include "state/abi/abi.h"
#include "state/descriptors.h"

/* Replaces the handler of a new communicator, window, file or session, if it is a fatal one. */
void errors_replace_handler(enum object_kind kind, handle_value object, bool was_given_handler);
/* Once MPI has ended. It may be started anew, and will then have forgotten our handlers. */
void errors_forget_handlers(void);

/* Whether an error that is raised during the call is the call's own. MPI-IO, for one, is built on
 * other MPI calls, and goes on whether or not they fail. */
bool fatal_call_is_sure_to_fail(const struct call *call);
/* Takes a fatal error that the library has raised on an object, and ends the job. If the call in
 * progress is sure to fail, that is put off until the other rules have seen the call's result. */
void fatal_raise(enum object_kind kind, handle_value object, int code);
void fatal_end_job_if_put_off(struct call *call);

/* With QUIRK_HANDLERS_MAY_SWALLOW_ERRORS, our handlers would turn a failure into a success. So they
 * leave the error here, but only if the library call in progress is sure to return next. */
extern _Thread_local int handled_error;

/* Takes what a library call returned, and gives what it would have without our handlers. */
static inline int result_with_handled_error(int result)
{
    if (abi_has(QUIRK_HANDLERS_MAY_SWALLOW_ERRORS) && UNLIKELY(handled_error)) {
        result = result == MPI_SUCCESS ? handled_error : result;
        handled_error = MPI_SUCCESS;
    }
    return result;
}
