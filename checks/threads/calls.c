/* The steps around a call that is compared with those of other threads. */
#include "checks/threads/threads.h"

#include "checks/rma/threads/threads.h"
#include "checks/threads/selection.h"
#include "checks/threads/sharing.h"
#include "state/objects/journal.h"
#include "state/order/messages.h"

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
    bool is_concurrent = selection_is_concurrent(call);
    if (thread == main_thread)
        POKE(thread->is_exempt, !is_concurrent && !stays_checked);
    else if (is_concurrent && main_thread && PEEK(main_thread->is_exempt))
        POKE(main_thread->is_exempt, false);
    bool is_noted = is_concurrent && selection_takes(call);
    bool has_changed = recent_switch(is_noted);
    if (!is_noted) {
        messages_order_skip();
        if (is_concurrent)
            recent_skip_call();
        if (is_concurrent || thread == main_thread)
            hybrid_settle();
        return;
    }
    if (call->function->descriptor == DESCRIPTOR_COMPLETION)
        journal_settle();
    messages_order_before(call);
    recent_call_begin(call);
    if (has_changed && thread->noted_call && thread->noted_call->skipped_until)
        sharing_note_communication();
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
