#include "checks/errors/fatal.h"

#include "base/elf_object.h"
#include "base/macros.h"
#include "checks/errors/errors.h"
#include "checks/errors/failure.h"
#include "checks/errors/program_handlers.h"
#include "checks/errors/taken.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/thread.h"
#include "state/transport/wait.h"

#include <string.h>

struct fatal_error {
    enum object_kind kind;
    handle_value object;
    int code;
    uint64_t call_count; /* of the thread, when it was raised */
};

static _Thread_local struct fatal_error deferred;
_Thread_local int taken_error;

/* The library's own handlers name the function that failed, which MPI_*_call_errhandler cannot. */
#ifdef OPEN_MPI
static void end_as_library(struct fatal_error error, const char *function)
{
    void (*handler)(void *, int *, ...) =
        elf_find_symbol(error.kind == OBJECT_WIN    ? "ompi_mpi_errors_are_fatal_win_handler"
                        : error.kind == OBJECT_FILE ? "ompi_mpi_errors_are_fatal_file_handler"
                        : error.kind == OBJECT_COMM ? "ompi_mpi_errors_are_fatal_comm_handler"
                                                    : "ompi_mpi_errors_are_fatal_instance_handler");
    if (handler)
        handler(&error.object, &error.code, function, NULL);
}
#else
static void end_as_library(struct fatal_error error, const char *function)
{
    int (*raise_on)(void *, const char *, int) = elf_find_symbol("MPIR_Err_return_comm");
    bool has_world = lifecycle.phase == WORLD_RUNNING || lifecycle.phase == WORLD_FINALIZING;
    if (has_world) {
        PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
        PMPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    }
    if (raise_on)
        raise_on(NULL, function, error.code);
    if (has_world)
        PMPI_Comm_call_errhandler(MPI_COMM_WORLD, error.code);
}
#endif

static _Noreturn void end_job(struct fatal_error error, const char *function)
{
    lifecycle.is_aborting = true;
    rank_note_abort();
    if (this_thread)
        this_thread->is_inside_mpi = true;
    end_as_library(error, function);
    PMPI_Abort(error.kind == OBJECT_COMM ? (MPI_Comm)error.object : MPI_COMM_WORLD, error.code);
    rank_end_job();
}

bool fatal_call_is_sure_to_fail(const struct call *call)
{
    return !call->is_untimely && !(call->function->flags & FUNCTION_NO_ERROR_CODE) &&
           !failure_is_raised_on_request(call) && call->function->subject != OBJECT_FILE &&
           lifecycle.phase != WORLD_FINALIZING;
}

void fatal_raise(enum object_kind kind, handle_value object, int code)
{
    if (peers_is_peeking) {
        taken_error = code;
        return;
    }
    struct call *call = this_thread ? this_thread->current : NULL;
    struct fatal_error error = {kind, object, code, call ? call->thread->call_count : 0};
    if (call && fatal_call_is_sure_to_fail(call)) {
        deferred = error;
        taken_error = code;
        return;
    }
    if (call)
        failure_report_fatal(call, code);
    else
        failure_report_unattributed(
            stack_capture(__builtin_return_address(0), __builtin_frame_address(0)), code);
    end_job(error, call ? call->function->name : "an MPI call");
}

COLD void errors_call_failed(struct call *call)
{
    if (!deferred.kind || deferred.call_count != call->thread->call_count) {
        failure_report_survivable(call, call->result);
        program_handlers_run_deferred(call);
        return;
    }
    failure_report_fatal(call, call->result);
    end_job(deferred, call->function->name);
}
