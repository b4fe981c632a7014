/* Ends the job after a fatal error, in the way that the library would have. */
#include "base/arch/processor.h"
#include "base/elf_object.h"
#include "checks/errors/failure.h"
#include "interpose/errors/errors.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/thread.h"
#include "state/transport/wait.h"

struct fatal_error {
    enum object_kind kind;
    handle_value object;
    int code;
    uint64_t call_count; /* of the thread, when it was raised */
};

static _Thread_local struct fatal_error put_off;
_Thread_local int handled_error;

/* The library's own handlers name the function that failed, which MPI_*_call_errhandler cannot. */
static void end_as_open_mpi(struct fatal_error error, const char *function)
{
    void (*handler)(void *, int *, ...) =
        elf_find_symbol(error.kind == OBJECT_WIN    ? "ompi_mpi_errors_are_fatal_win_handler"
                        : error.kind == OBJECT_FILE ? "ompi_mpi_errors_are_fatal_file_handler"
                        : error.kind == OBJECT_COMM ? "ompi_mpi_errors_are_fatal_comm_handler"
                                                    : "ompi_mpi_errors_are_fatal_instance_handler");
    if (handler)
        handler(&error.object, &error.code, function, NULL);
}

static void end_as_mpich(struct fatal_error error, const char *function)
{
    int (*raise_on)(void *, const char *, int) = elf_find_symbol("MPIR_Err_return_comm");
    if (lifecycle_world_is_usable()) {
        PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
        PMPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    }
    if (raise_on)
        raise_on(NULL, function, error.code);
    if (lifecycle_world_is_usable())
        PMPI_Comm_call_errhandler(MPI_COMM_WORLD, error.code);
}

static _Noreturn void end_job(struct fatal_error error, const char *function)
{
    lifecycle.is_aborting = true;
    rank_note_abort();
    if (this_thread)
        this_thread->is_inside_mpi = true;
    (ABI_FAMILY == FAMILY_OPEN_MPI ? end_as_open_mpi : end_as_mpich)(error, function);
    PMPI_Abort(error.kind == OBJECT_COMM ? (MPI_Comm)error.object : MPI_COMM_WORLD, error.code);
    rank_end_job();
}

bool fatal_call_is_sure_to_fail(const struct call *call)
{
    return !call->is_untimely && !(call->function->flags & FUNCTION_NO_ERROR_CODE) &&
           !(call->function->flags & FUNCTION_RAISES_ERROR) &&
           call->function->subject != OBJECT_FILE && lifecycle.phase != WORLD_FINALIZING;
}

void fatal_raise(enum object_kind kind, handle_value object, int code)
{
    if (peers_is_peeking) {
        handled_error = code;
        return;
    }
    struct call *call = this_thread ? this_thread->current : NULL;
    struct fatal_error error = {kind, object, code, call ? call->thread->call_count : 0};
    if (call && fatal_call_is_sure_to_fail(call)) {
        put_off = error;
        handled_error = code;
        return;
    }
    if (call)
        failure_report_fatal(call, code);
    else
        failure_report_unattributed(stack_capture(__builtin_return_address(0), THIS_FRAME), code);
    end_job(error, call ? call->function->name : "an MPI call");
}

void fatal_end_job_if_put_off(struct call *call)
{
    if (!put_off.kind || put_off.call_count != call->thread->call_count)
        return;
    failure_report_fatal(call, call->result);
    end_job(put_off, call->function->name);
}
