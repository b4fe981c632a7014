/* One-sided accesses, the synchronisation of windows, and what each kind of window allows. */
#include "checks/arguments/shared.h"

void arguments_check_rma_access(struct rma_access *access)
{
    struct call *call = &access->call;
    if (UNLIKELY(
            !(CHECK_RANK(call, FIELD_VALUE(access->target_rank), access->window->size,
                         OR_PROC_NULL) &&
              check_plain_buffer(call, &access->origin) &&
              (access->kind < RMA_GET_ACCUMULATE || (check_plain_buffer(call, &access->result) &&
                                                     check_plain_buffer(call, &access->compare))) &&
              (access->target.access == ACCESS_NONE ||
               CHECK_COUNT(call, FIELD_VALUE(access->target.count))) &&
              check_request_pointer(call))))
        call->is_unsound = true;
}

static int allowed_assertions(enum sync_kind kind)
{
    if (kind == SYNC_FENCE)
        return MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED;
    return kind == SYNC_POST ? MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT
                             : MPI_MODE_NOCHECK;
}

static COLD void report_assertion(struct window_sync *sync)
{
    invalid_value(
        &sync->call, FIELD_VALUE(sync->assertion), "0 or %s",
        sync->kind == SYNC_FENCE
            ? "made of MPI_MODE_NOSTORE, MPI_MODE_NOPUT, MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED"
        : sync->kind == SYNC_POST ? "made of MPI_MODE_NOCHECK, MPI_MODE_NOSTORE and MPI_MODE_NOPUT"
                                  : "MPI_MODE_NOCHECK");
    /* The checks of epochs go on, as if nothing had been asserted. */
    sync->assertion = 0;
}

static bool check_lock_type(struct window_sync *sync)
{
    return sync->lock_type == MPI_LOCK_SHARED || sync->lock_type == MPI_LOCK_EXCLUSIVE ||
           invalid_value(&sync->call, FIELD_VALUE(sync->lock_type),
                         "MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE");
}

void arguments_check_window_sync(struct window_sync *sync)
{
    struct call *call = &sync->call;
    if (UNLIKELY(!((!sync->has_rank ||
                    CHECK_RANK(call, FIELD_VALUE(sync->rank), sync->window->size, OR_PROC_NULL)) &&
                   (sync->kind != SYNC_LOCK || check_lock_type(sync)) &&
                   (sync->kind != SYNC_TEST || CHECK_POINTER(call, sync->flag)) &&
                   ((sync->kind != SYNC_POST && sync->kind != SYNC_START) ||
                    groups_check_within_window(call, sync->group, sync->win)))))
        call->is_unsound = true;
    else if (UNLIKELY(sync->assertion & ~allowed_assertions(sync->kind)))
        report_assertion(sync);
}

void windows_check_dynamic(struct general *general)
{
    if (general->window->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        general->call.is_unsound = !invalid_use(
            &general->call,
            "make the window with MPI_Win_create_dynamic, or give it its memory when it is made",
            "win was not made by MPI_Win_create_dynamic");
}

void windows_check_shared_query(struct general *general)
{
    struct call *call = &general->call;
    const struct window *window = general->window;
    if (!CHECK_RANK(call, general_value(general, ARG_rank), window->size, OR_PROC_NULL))
        call->is_unsound = true;
    else if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        nonportable_argument(call, "win is a dynamic window, which has no memory to query");
    else if (window->flavor != MPI_WIN_FLAVOR_SHARED &&
             loaded_library.standard < MPI_STANDARD(4, 1))
        nonportable_argument(call,
                             "win is not from MPI_Win_allocate_shared, which MPI-4.0 requires");
}
