/* Starts watching the signals, and sees the ends of a process that need no signal. */
#include "checks/crash/crash.h"
#include "interpose/signals/signals.h"
#include "report/facts/properties.h"
#include "report/rule.h"
#include "state/lifecycle.h"

#include <stdlib.h>

static struct signal_link *shim;
static const void *mpi_code;
static int (*next_abort[2])(MPI_Comm communicator, int error_code);

void signals_before_exit(int status)
{
    if (status != 0 || signals.has_seen_termination)
        crash_check_exit(END_BY_EXIT, status);
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    signals_before_exit(status);
}

void signals_start(struct signal_link *link, const void *library_code)
{
    shim = link;
    mpi_code = library_code;
    if (rule_enabled(RULE_CRASH)) {
        crash_prepare();
        on_exit(at_exit, NULL);
    }
    signals_watch();
}

void signals_watch(void)
{
    static pid_t process;
    if (process == getpid())
        return;
    process = getpid();
    properties_log(loaded_library.version_text, mpi_code);
    if (!rule_enabled(RULE_CRASH))
        return;
    signal_stack_provide();
    signals.real_sigaction = shim->real_sigaction;
    signals.own_handler = signals_handle;
    shim->exchange_action = signals_exchange_action;
    shim->in_new_thread = signal_stack_provide;
    shim->watched = signals_take_over();
}

static int forward_abort(bool is_profiling_name, MPI_Comm communicator, int error_code)
{
    if (passed_signals[PASSED_OTHER].snapshot.info || passed_signals[PASSED_ABORT].snapshot.info)
        crash_check_exit(END_BY_NESTED_ABORT, error_code);
    return next_abort[is_profiling_name](communicator, error_code);
}

static int forward_mpi_abort(MPI_Comm communicator, int error_code)
{
    return forward_abort(false, communicator, error_code);
}

static int forward_pmpi_abort(MPI_Comm communicator, int error_code)
{
    return forward_abort(true, communicator, error_code);
}

void *signals_wrap_abort(bool is_profiling_name, void *next)
{
    next_abort[is_profiling_name] = next;
    return is_profiling_name ? forward_pmpi_abort : forward_mpi_abort;
}
