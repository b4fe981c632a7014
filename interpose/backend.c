/* Starts a back end when the shim has loaded it, and gives the shim its wrappers. */
#include "interpose/allocator/link.h"
#include "interpose/isolation/isolation.h"
#include "interpose/replay/replay.h"
#include "interpose/shim/attach.h"
#include "interpose/signals/signals.h"
#include "interpose/threads/connect.h"
#include "interpose/valgrind/valgrind.h"
#include "interpose/wrapper.h"
#include "report/rank.h"
#include "state/objects/describe.h"
#include "state/transport/channel.h"
#include "state/valgrind/definedness.h"

#include <stdlib.h>
#include <string.h>

static int compare_name(const void *name, const void *function)
{
    return strcmp(name, ((const struct function *)function)->name);
}

static void *wrap(const char *name, void *next)
{
    bool is_profiling_name = name[0] == 'P';
    const struct function *function = bsearch(name + is_profiling_name, functions, function_count,
                                              sizeof *functions, compare_name);
    if (!function) {
        /* The shim also defines the functions of the other back ends. */
        if (name[is_profiling_name] == 'M')
            *loaded_library.has_unseen_calls = true;
        return fortran_wrap(name, next);
    }
    size_t number = function - functions;
    next = replay_substitute(next);
    next_functions[number][is_profiling_name] =
        function->id == FN_Abort ? signals_wrap_abort(is_profiling_name, next) : next;
    if (function->descriptor != DESCRIPTOR_GENERAL && next != library_functions[number])
        lifecycle.has_tool_below = true;
    return wrappers[number][is_profiling_name];
}

static void abort_job(int status)
{
    lifecycle.is_aborting = true;
    if (this_thread)
        this_thread->is_inside_mpi = true;
    /* MPICH has a world even with sessions alone. Given another communicator, it would make each
     * peer exit from inside its call, which looks like a crash. */
    if (lifecycle_world_is_usable() ||
        (channel_is_open() && library_has(QUIRK_FALLS_BACK_ON_WORLD)))
        PMPI_Abort(MPI_COMM_WORLD, status);
    else if (channel_is_open())
        PMPI_Abort(channel_communicator, status);
    _Exit(status);
}

/* Takes the place of each function that the library lacks, so that no call of ours can jump to
 * NULL. */
static int fail_as_unsupported(void)
{
    rank_note_unchecked(RULES_ALL, "a check that asks the library", "it lacks a function for that");
    return MPI_ERR_UNSUPPORTED_OPERATION;
}

static void find_library_functions(const struct shim_services *shim)
{
    for (unsigned index = 0; index < function_count; index++) {
        char name[128] = "P";
        void *found = shim->find_in_library(strncat(name, functions[index].name, sizeof name - 2));
        library_functions[index] = found ? found : (void *)fail_as_unsupported;
    }
}

EXPORTED backend_attach_function mpiguard_backend_attach;

const struct backend_services *mpiguard_backend_attach(const struct shim_services *shim,
                                                       const char **failure)
{
    static const struct rank_hooks hooks = {thread_total_calls, abort_job};
    static const struct backend_services services = {wrap, shutdown_at_exit, signals_before_exit,
                                                     rank_leave};

    if ((*failure = isolation_failure()))
        return NULL;
    find_library_functions(shim);
    rank_start(&hooks, shim->folder);
    library_identify(shim->find_in_library, shim->uses_unknown_function);
    bindings_locate();
    replay_attach(shim->find_in_library);

    lifecycle.is_under_valgrind = memcheck_is_running();
    predefined_add_constants();
    allocator_connect(shim->allocator);
    threads_connect(shim->threads);
    if (lifecycle.is_under_valgrind)
        valgrind_start(shim->folder);
    else if (options.valgrind)
        valgrind_note_absence();
    signals_start(shim->signals, shim->find_in_library("PMPI_Initialized"));
    return &services;
}
