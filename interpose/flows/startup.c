/* The steps of the calls that start MPI, named in the tables. */
#include "checks/deadlock/deadlock.h"
#include "checks/nan/nan.h"
#include "checks/verify/verify.h"
#include "checks/watch/watcher.h"
#include "generated/steps.h"
#include "interpose/allocator/link.h"
#include "interpose/errors/errors.h"
#include "interpose/flows/call.h"
#include "interpose/messages/matching.h"
#include "interpose/objects/quarantine.h"
#include "interpose/replay/replay.h"
#include "interpose/signals/signals.h"
#include "interpose/threads/connect.h"
#include "report/rank.h"
#include "state/objects/describe.h"

/* The least that the standard promises. */
enum { MINIMUM_TAG_UPPER_BOUND = 32767 };

static void on_tick(double now)
{
    stall_watch(now);
    replay_watch(now);
}

void startup_prepare_init(struct general *general)
{
    struct call *call = &general->call;
    lifecycle_check_init(call);
    if (call->is_untimely)
        return;
    lifecycle.phase = WORLD_STARTING;
    recorder_start();
    if (level_is_full())
        matching_before_init();
    lifecycle.init_function = call->function;
    lifecycle.started_at = call_stack(call);
    lifecycle.main_thread = call->thread;
    lifecycle.thread_level_required = general_has(general, ARG_required)
                                          ? (int)general_integer(general, ARG_required)
                                          : MPI_THREAD_SINGLE;
}

void startup_record_init(struct general *general)
{
    int *tag_upper_bound, is_set = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &lifecycle.world_rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &lifecycle.world_size);
    PMPI_Query_thread(&lifecycle.thread_level_provided);
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &tag_upper_bound, &is_set);
    lifecycle.tag_upper_bound = is_set ? *tag_upper_bound : MINIMUM_TAG_UPPER_BOUND;
    rank_identify(lifecycle.world_rank, lifecycle.world_size, loaded_library.version_text);
    predefined_add_world();
    recorder_start();
    recorder_add_world();
    lifecycle.phase = WORLD_RUNNING;
    allocator->renew_stacks(); /* the library's threads may have used them up meanwhile */

    signals_watch();
    watcher_start(on_tick);
    threads_start_following();
    errors_replace_handler(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_WORLD), false);
    errors_replace_handler(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_SELF), false);
    if (options.verify && !lifecycle.has_used_sessions)
        verify_start();
    nan_start();
    if (level_is_full())
        matching_start(&general->call);
    replay_start();
}

static void identify_from_session(MPI_Session session)
{
    MPI_Group world;
    if (PMPI_Group_from_session_pset(session, "mpi://WORLD", &world) != MPI_SUCCESS)
        return;
    PMPI_Group_rank(world, &lifecycle.world_rank);
    PMPI_Group_size(world, &lifecycle.world_size);
    PMPI_Group_free(&world);
    rank_identify(lifecycle.world_rank, lifecycle.world_size, loaded_library.version_text);
}

void startup_prepare_session(struct general *general)
{
    if (level_is_full())
        matching_before_session();
    quarantine_before_session(general);
}

void startup_record_session(struct general *general)
{
    bool is_first_start = !lifecycle.has_used_sessions && lifecycle.phase == WORLD_NOT_STARTED;
    threads_record_session(general);
    lifecycle.has_used_sessions = true;
    lifecycle.open_sessions++;
    watcher_start(on_tick);
    threads_start_following();
    if (is_first_start) {
        /* Without MPI_COMM_WORLD there is nothing to ask for the bound. */
        lifecycle.tag_upper_bound = INT32_MAX;
        identify_from_session(*(MPI_Session *)general_pointer(general, ARG_session));
        allocator->renew_stacks();
        recorder_start();
        signals_watch();
        if (options.verify)
            verify_start();
        nan_start();
    }
    if (level_is_full())
        matching_after_session();
    replay_start();
}

/* Threads then call MPI at the same time, each as a rank, whatever the thread level. */
void startup_record_thread_communicator(struct general *general)
{
    (void)general;
    lifecycle.has_thread_communicators = true;
    rank_note_unchecked(RULES_ALL, "the use of threads and thread communicators",
                        "MPIX_Threadcomm_init makes ranks of threads");
}
