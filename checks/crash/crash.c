#include "checks/crash/crash.h"

#include "checks/crash/death.h"
#include "checks/crash/delivery.h"
#include "checks/crash/dispositions.h"
#include "checks/crash/obituary.h"
#include "checks/crash/signal_stack.h"
#include "checks/crash/trace.h"
#include "report/facts/facts.h"
#include "report/rule.h"
#include "state/lifecycle.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct crash_link *shim;
static const void *mpi_code;

static bool watches(int number)
{
    return signal_row_of(number);
}

static void before_exit(int status)
{
    if ((status != 0 || delivery_has_seen_request) && dispositions_are_ours())
        death_report(&(struct death){.manner = DEATH_BY_EXIT, .code = status});
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    before_exit(status);
}

void crash_start(struct crash_link *link, const void *library_code)
{
    shim = link;
    mpi_code = library_code;
    if (rule_enabled(RULE_CRASH)) {
        trace_prepare();
        obituary_prepare();
        on_exit(at_exit, NULL);
    }
    crash_arm();
}

void crash_arm(void)
{
    static const struct crash_client client = {watches, dispositions_exchange, before_exit,
                                               signal_stack_provide};
    static pid_t armed_process;
    if (armed_process == getpid())
        return;
    armed_process = getpid();
    facts_log(loaded_library.version_text, mpi_code);
    if (!rule_enabled(RULE_CRASH))
        return;
    signal_stack_provide();
    dispositions_take_over(shim->next_sigaction, delivery_handle);
    shim->client = &client;
}

void crash_prepare_thread(struct thread *thread)
{
    (void)thread;
    if (rule_enabled(RULE_CRASH))
        signal_stack_provide();
}

void crash_check_abort(struct call *call, int error_code)
{
    if (!dispositions_are_ours())
        return;
    call_stack(call);
    death_report(&(struct death){.manner = DEATH_BY_MPI_ABORT, .code = error_code});
}

static int (*next_abort[2])(MPI_Comm communicator, int error_code);

static int forward_abort(bool is_profiling_name, MPI_Comm communicator, int error_code)
{
    bool is_in_handler =
        deliveries[DELIVERY_OF_OTHERS].moment.info || deliveries[DELIVERY_OF_ABORT].moment.info;
    if (is_in_handler && dispositions_are_ours())
        death_report(&(struct death){.manner = DEATH_BY_NESTED_ABORT, .code = error_code});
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

void *crash_wrap_next(const char *name, void *next)
{
    bool is_profiling_name = name[0] == 'P';
    if (strcmp(name + is_profiling_name, "MPI_Abort") != 0)
        return next;
    next_abort[is_profiling_name] = next;
    return is_profiling_name ? forward_pmpi_abort : forward_mpi_abort;
}
