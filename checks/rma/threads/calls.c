/* What each noted call means for the order of accesses. The flows know nothing of this. */
#include "checks/rma/loads_stores.h"
#include "checks/rma/threads/parts.h"
#include "state/lifecycle.h"
#include "state/memory/sharing.h"

/* Grows whenever the main thread calls MPI alone, since no other is then in a call. */
static atomic_uint period = 1;

static _Thread_local struct {
    bool is_open, gives, takes;
    uint32_t unseen_in;  /* the period in which it has made calls that were not noted, or 0 */
    uint64_t entered_at; /* the process's time */
} own;

static bool gives_order(const struct call *call)
{
    switch (call->function->descriptor) {
    case DESCRIPTOR_TRANSFER:
        return ((const struct transfer *)call)->send_mode != SEND_NONE &&
               !(call->function->flags & FUNCTION_PERSISTENT);
    case DESCRIPTOR_COMPLETION:
        return ((const struct completion *)call)->kind == COMPLETION_START;
    default:
        return call->function->flags & FUNCTION_COLLECTIVE || call_is(call, FN_Win_fence) ||
               call_is(call, FN_Win_post) || call_is(call, FN_Win_complete) ||
               call_is(call, FN_Comm_create_group) || call_is(call, FN_Comm_create_from_group) ||
               call_is(call, FN_Intercomm_create_from_groups) || call_is(call, FN_Finalize) ||
               call_is(call, FN_Session_finalize) ||
               call->function->descriptor == DESCRIPTOR_COLLECTIVE;
    }
}

static bool takes_order(const struct call *call)
{
    switch (call->function->descriptor) {
    case DESCRIPTOR_TRANSFER:
        return ((const struct transfer *)call)->receive_mode != RECEIVE_NONE &&
               call_is_blocking(call);
    case DESCRIPTOR_COMPLETION:
        return ((const struct completion *)call)->kind <= COMPLETION_GET_STATUS;
    case DESCRIPTOR_WINDOW_SYNC:
        return call_is(call, FN_Win_fence) || call_is(call, FN_Win_start) ||
               call_is(call, FN_Win_wait) || call_is(call, FN_Win_test);
    default:
        return gives_order(call) && call_is_blocking(call);
    }
}

static unsigned effects_of(enum sync_kind kind)
{
    enum { COMPLETES = STEP_COMPLETES | STEP_COMPLETES_LOCALLY };
    static const uint8_t effects[SYNC_MEMORY + 1] = {
        [SYNC_FENCE] = STEP_OPENS | STEP_CLOSES | COMPLETES,
        [SYNC_START] = STEP_OPENS,
        [SYNC_LOCK] = STEP_OPENS,
        [SYNC_LOCK_ALL] = STEP_OPENS,
        [SYNC_COMPLETE] = STEP_CLOSES | COMPLETES,
        [SYNC_UNLOCK] = STEP_CLOSES | COMPLETES,
        [SYNC_UNLOCK_ALL] = STEP_CLOSES | COMPLETES,
        [SYNC_FLUSH] = COMPLETES,
        [SYNC_FLUSH_ALL] = COMPLETES,
        [SYNC_FLUSH_LOCAL] = STEP_COMPLETES_LOCALLY,
        [SYNC_FLUSH_LOCAL_ALL] = STEP_COMPLETES_LOCALLY,
    };
    return effects[kind];
}

static void enter_sync(const struct window_sync *sync, const struct rma_window *rma,
                       const struct moment *moment)
{
    if (!effects_of(sync->kind) || (sync->has_rank && sync->rank < 0))
        return;
    struct window_step step = {*moment, rma, sync->has_rank ? sync->rank : ALL_TARGETS,
                               .effects = effects_of(sync->kind)};
    if (step.effects & STEP_CLOSES)
        conflicts_check_closing(&step);
    window_steps_add(step);
}

static void set_unseen(bool is_unseen)
{
    if ((own.unseen_in == period) != is_unseen)
        across_ranks_count_unseen(is_unseen ? 1 : -1);
    own.unseen_in = is_unseen ? period : 0;
}

/* For a call that did not return to us. */
static void abandon(void)
{
    if (!own.is_open)
        return;
    across_ranks_end(NULL, own.gives, own.takes);
    if (own.takes)
        set_unseen(true);
    own.is_open = false;
}

void hybrid_abandon(void)
{
    if (!own.is_open)
        return;
    lock_acquire(&order_lock);
    abandon();
    lock_release(&order_lock);
}

void hybrid_enter(struct call *call)
{
    if (!PEEK(rma_windows_were_made) && !loads_stores_are_watched)
        return;
    const struct window *window = NULL;
    if (call->function->descriptor == DESCRIPTOR_WINDOW_SYNC)
        window = (const struct window *)object_find_live(
            OBJECT_WIN, HANDLE_VALUE(((struct window_sync *)call)->win));
    memory_share_stack_above(call->frame);
    probes_settle();

    lock_acquire(&order_lock);
    abandon();
    if (!call->outer)
        set_unseen(false);
    POKE(hybrid_has_begun, true);
    loads_stores_collect();
    struct moment moment = moment_of_call();
    own.is_open = true;
    own.entered_at = order_process.now;
    own.gives = gives_order(call);
    own.takes = takes_order(call);
    if (window && window->rma)
        enter_sync((const struct window_sync *)call, window->rma, &moment);
    across_ranks_begin(&moment, own.gives, own.takes,
                       own.gives && call->function->descriptor != DESCRIPTOR_TRANSFER);
    lock_release(&order_lock);
}

void hybrid_leave(struct call *call)
{
    if (!own.is_open) {
        /* It may have begun before the first window was made. */
        if (PEEK(rma_windows_were_made) && takes_order(call)) {
            lock_acquire(&order_lock);
            across_ranks_count_unseen(0);
            lock_release(&order_lock);
        }
        return;
    }
    enum descriptor descriptor = call->function->descriptor;
    if (descriptor == DESCRIPTOR_RMA_ACCESS && !call_is_suspect(call) &&
        call->result == MPI_SUCCESS && ((struct rma_access *)call)->window)
        accesses_add_one_sided((struct rma_access *)call, own.entered_at);
    own.is_open = false;
    if (!own.gives && !own.takes)
        return;
    lock_acquire(&order_lock);
    struct moment moment = moment_of_call();
    /* Whatever takes order moves the time on, or at least brings news. */
    across_ranks_end(
        own.takes && (order_process.now != own.entered_at || descriptor == DESCRIPTOR_WINDOW_SYNC)
            ? &moment
            : NULL,
        own.gives, own.takes);
    lock_release(&order_lock);
}

void hybrid_settle(void)
{
    bool is_concurrent = tasks_are_concurrent();
    if (is_concurrent ? own.unseen_in == PEEK(period) : !PEEK(hybrid_has_begun))
        return;
    lock_acquire(&order_lock);
    POKE(hybrid_has_begun, true);
    abandon();
    loads_stores_collect();
    across_ranks_settle(!is_concurrent);
    thread_log_forget_steps();
    if (is_concurrent)
        set_unseen(true);
    else
        period++;
    lock_release(&order_lock);
}

void hybrid_check_use(const struct use_of_call *use, bool is_new)
{
    if (!own.is_open)
        return;
    lock_acquire(&order_lock);
    struct moment moment = moment_of_call();
    conflicts_check_use(use, &moment);
    lock_release(&order_lock);
    if (is_new)
        probes_watch_new_buffer();
}

void hybrid_forget(uintptr_t low, uintptr_t high)
{
    if (!PEEK(task_tracking.is_on) || !(PEEK(hybrid_has_begun) || probes_see_threads()))
        return;
    lock_acquire(&order_lock);
    loads_stores_collect();
    thread_log_forget_memory((int64_t)low, (int64_t)high);
    uniform_range_generation++;
    lock_release(&order_lock);
}

void hybrid_forget_window(const struct rma_window *gone)
{
    across_ranks_forget_window(gone);
    thread_log_forget_window(gone);
}

/* The call that sends a buffer gives order after that read, and the call that receives one has
 * taken order before that write. So only the other direction is in doubt. */
void hybrid_note_window_buffer(const struct access_record *record)
{
    if (!own.is_open)
        return;
    struct thread_access access = {.record = *record, .moment = moment_of_call()};
    across_ranks_add_access(&access, rma_window_self(record->window),
                            record_writes(record) ? MAY_BE_LATE : MAY_BE_EARLY);
}

bool hybrid_may_lag(void)
{
    if (LIKELY(!own.is_open))
        return across_ranks_have_late_accesses();
    bool may_call = lifecycle.thread_level_required >= MPI_THREAD_SERIALIZED &&
                    (thread_count > 1 || (task_thread && task_thread->region_frame));
    return across_ranks_have_late_accesses() ||
           (tasks_are_concurrent() && (may_call || probes_see_threads()));
}
