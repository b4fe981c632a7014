/* The ways in which MPI, and the process, end. */
#include "base/lock.h"
#include "checks/crash/crash.h"
#include "checks/handles/leaks.h"
#include "checks/verify/verify.h"
#include "checks/watch/watcher.h"
#include "generated/steps.h"
#include "interpose/errors/errors.h"
#include "interpose/files/files.h"
#include "interpose/flows/call.h"
#include "interpose/flows/flows.h"
#include "interpose/messages/matching.h"
#include "interpose/objects/quarantine.h"
#include "interpose/windows/windows.h"
#include "report/rank.h"
#include "state/objects/describe.h"
#include "state/transport/own_session.h"

void shutdown_prepare_abort(struct general *general)
{
    finding_settle_call(CALL_IS_LAST);
    lifecycle.is_aborting = true;
    call_stack(&general->call);
    matching_judge_races();
    crash_check_exit(END_BY_MPI_ABORT, (int)general_integer(general, ARG_errorcode));
    rank_note_abort();
}

/* MPICH 5 asks the launcher to end the job and returns, but the program must not go on. */
void shutdown_record_abort(struct general *general)
{
    enum { SECONDS_FOR_LAUNCHER = 5 };
    sleep(SECONDS_FOR_LAUNCHER);
    _exit((int)general_integer(general, ARG_errorcode));
}

/* The program's use of MPI is over on this rank, and the library still works. Waits for the ranks
 * that go on with a session, unless this one has seen that none does. */
static void end_use(struct call *call, bool others_go_on)
{
    while (others_go_on && level_is_full())
        others_go_on = matching_await_ranks_at_end(call, false);
    if (level_is_full())
        matching_finalize(call);
    rma_finalize(call);
    files_finalize(call);
    if (options.verify)
        verify_finalize(call);
    quarantine_end();
    if (level_is_full())
        matching_stop(call);
    rank_flush();
}

static struct call *finalize_call; /* until the world is closed */
static bool ends_after_finalize;
static atomic_bool closes_in_callback;

static void close_world(void)
{
    struct call *call = finalize_call;
    if (!call)
        return;
    finalize_call = NULL;
    bool goes_on = lifecycle.open_sessions > 0;
    if (!goes_on) {
        leaks_check_pending();
        leaks_check_windows();
    }
    bool any_goes_on = level_is_full() && matching_await_ranks_at_end(call, goes_on);
    /* The others' MPI_Finalize may wait for ours, so this rank can wait for them only after it. */
    ends_after_finalize = any_goes_on && !goes_on &&
                          !library_has(QUIRK_SESSIONS_PUT_OFF_FINALIZE) && own_session_open();
    if (goes_on || ends_after_finalize)
        quarantine_flush();
    else
        end_use(call, any_goes_on);
}

static int close_world_from_callback(MPI_Comm self, int keyval, void *value, void *state)
{
    (void)self, (void)keyval, (void)value, (void)state;
    close_world();
    return MPI_SUCCESS;
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first, and their callbacks may
 * communicate. One of ours, set before the program's first, runs after them all. */
void shutdown_prepare_attribute(struct general *general)
{
    int keyval;
    const struct communicator *communicator = general->call.communicator;
    if (!communicator || communicator->handle != MPI_COMM_SELF ||
        lifecycle.phase != WORLD_RUNNING || atomic_exchange(&closes_in_callback, true))
        return;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_world_from_callback, &keyval, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
    PMPI_Comm_free_keyval(&keyval);
}

void shutdown_prepare_finalize(struct general *general)
{
    struct call *call = &general->call;
    lifecycle_check_world_is_running(call);
    if (call->is_untimely)
        return;
    threads_check_finalize(call); /* also if another thread has come first */
    if (lifecycle.phase != WORLD_RUNNING)
        return;
    lifecycle.finalized_at = call_stack(call);
    lifecycle.phase = WORLD_FINALIZING;
    finalize_call = call;
    if (!closes_in_callback)
        close_world();
}

static void record_end_of_use(void)
{
    if (lifecycle_mpi_is_usable()) {
        rank_flush();
        return;
    }
    watcher_stop();
    rank_note_finalized();
    errors_forget_handlers();
}

void shutdown_record_finalize(struct general *general)
{
    close_world(); /* the library may have put the callbacks off */
    if (ends_after_finalize)
        end_use(&general->call, true);
    lifecycle.phase = WORLD_FINALIZED;
    predefined_remove_world();
    record_end_of_use();
}

/* Threads may finalize their sessions at the same time, and one of them must know itself last. */
static struct lock sessions_lock;
static int ending_sessions;

void shutdown_prepare_session(struct general *general)
{
    quarantine_flush();
    if (!general->freed)
        return;
    lock_acquire(&sessions_lock);
    bool is_last = ++ending_sessions == lifecycle.open_sessions && !lifecycle_world_is_usable();
    lock_release(&sessions_lock);
    if (!is_last)
        return;
    lifecycle.finalized_at = call_stack(&general->call);
    leaks_check_pending();
    end_use(&general->call, true);
}

void shutdown_record_session(struct general *general)
{
    if (!general->freed)
        return;
    lock_acquire(&sessions_lock);
    ending_sessions--;
    lifecycle.open_sessions--;
    lock_release(&sessions_lock);
    record_end_of_use();
}

int shutdown_at_exit(int status)
{
    finding_settle_call(CALL_IS_LAST);
    /* The library itself ends the process after MPI_Abort or a fatal error. */
    if (!lifecycle.is_aborting && !(this_thread && this_thread->current)) {
        lifecycle_check_exit(status);
        if (lifecycle.finalized_at && !lifecycle_mpi_is_usable())
            leaks_check_objects();
    }
    if (lifecycle.is_under_valgrind)
        valgrind_finish();
    return rank_finish(status);
}
