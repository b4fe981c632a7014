/* Decides which calls are compared with those of other threads, and runs the checks on them. */
#include "checks/threads/threads.h"

#include "checks/rma/threads/probes.h"
#include "checks/rma/threads/threads.h"
#include "checks/threads/sharing.h"
#include "state/objects/journal.h"
#include "state/order/messages.h"

/* While no other thread has called MPI, most likely none ever will. So the main thread notes only
 * this many calls after each new thread, which that one's first calls can be compared with. */
enum { CALLS_NOTED_ALONE = 2000 };

/* A thread has called MPI whose start was not seen, and so its end will not be either. */
static atomic_bool has_unseen_threads;

static bool may_note_alone(void)
{
    static _Thread_local unsigned threads_created, calls;
    if (threads_created != PEEK(task_tracking.threads_created)) {
        threads_created = PEEK(task_tracking.threads_created);
        calls = 0;
    }
    return calls < CALLS_NOTED_ALONE && ++calls;
}

static bool needs_notes(const struct call *call)
{
    bool is_concurrent = tasks_are_concurrent();
    if (!level_allows_threads())
        return is_concurrent && probes_see_threads();
    if (!is_concurrent && !level_is_main(call->thread) && level_restricts(call->function))
        POKE(has_unseen_threads, true);
    return PEEK(has_unseen_threads) ||
           (is_concurrent && (thread_count > 1 || probes_see_threads() || may_note_alone()));
}

static void check_arguments(struct call *call)
{
    level_check_turn(call);
    if (call->has_error)
        return;
    sharing_check_handles(call);
    if (call->function->descriptor == DESCRIPTOR_TRANSFER && !call->has_error)
        sharing_check_receive((struct transfer *)call);
}

/* The main thread stays exempt until it starts a thread or a team, or another thread calls MPI. */
void threads_enter(struct call *call)
{
    struct thread *thread = call->thread, *main_thread = lifecycle.main_thread;
    if (UNLIKELY(thread->noted_call)) /* left by longjmp, or by the thread that had this record */
        recent_call_end(thread);
    if (threads_unprompted_callbacks > 0 || !lifecycle_mpi_is_usable())
        return;
    bool stays_checked = level_check_thread(call);
    bool is_noted = needs_notes(call);
    if (thread == main_thread) {
        POKE(thread->is_exempt, !is_noted && !stays_checked);
        if (PEEK(main_thread_skips_notes) == is_noted) {
            POKE(main_thread_skips_notes, !is_noted);
            messages_order_unseen_calls();
        }
        if (!is_noted)
            hybrid_settle();
    } else if (is_noted && main_thread && PEEK(main_thread->is_exempt)) {
        POKE(main_thread->is_exempt, false);
    }
    if (!is_noted)
        return;
    if (call->function->descriptor == DESCRIPTOR_COMPLETION)
        journal_settle();
    messages_order_before(call);
    recent_call_begin(call);
    if (!thread->noted_call || call->function->flags & FUNCTION_CONVERSION)
        return;
    hybrid_enter(call);
    if (level_allows_threads())
        check_arguments(call);
}

void threads_end_call(struct call *call)
{
    enum descriptor descriptor = call->function->descriptor;
    if (!call->is_unsound && call->result == MPI_SUCCESS) {
        if (descriptor != DESCRIPTOR_RMA_ACCESS && !(call->function->flags & FUNCTION_PERSISTENT))
            sharing_check_buffers(call, call);
        if (call->request_handle)
            sharing_check_request_variables(call, call->request_handle, 1, true);
    }
    if (descriptor == DESCRIPTOR_TRANSFER)
        sharing_note_probe((const struct transfer *)call);
    if (descriptor != DESCRIPTOR_GENERAL)
        sharing_note_communication();
    hybrid_leave(call);
    recent_call_end(call->thread);
    messages_order_after(call);
}
