#include "interpose/flows/call.h"

#include "checks/errors/failure.h"
#include "checks/overlap/overlap.h"
#include "interpose/allocator/memory_calls.h"
#include "interpose/callbacks.h"
#include "interpose/errors/errors.h"
#include "interpose/signals/signals.h"
#include "interpose/threads/connect.h"
#include "report/rank.h"
#include "state/objects/null_handles.h"

/* The stack grows down: a call that is still in progress lies above the frame of any that it makes.
 * One that does not was left by a C++ exception or a longjmp. */
static bool is_in_progress(const struct call *call, const void *frame)
{
    return (uintptr_t)call > (uintptr_t)frame && call->thread == this_thread &&
           (uintptr_t)call->frame > (uintptr_t)call;
}

bool call_is_nested_slowly(const void *frame)
{
    struct thread *thread = this_thread;
    if (!thread) {
        thread = thread_register();
        if (!thread) {
            rank_note_unchecked(RULES_ALL, "the calls of a thread", "out of memory");
            return true;
        }
        if (rule_enabled(RULE_CRASH))
            signal_stack_provide();
        threads_note_caller();
        return false;
    }
    if (!thread->current || (uintptr_t)thread->current > (uintptr_t)frame)
        return true;
    thread->current = NULL;
    thread->is_inside_mpi = false;
    return false;
}

COLD void call_find_outer(struct call *call)
{
    struct thread *thread = call->thread;
    if (!is_in_progress(thread->suspended, call->frame))
        thread->suspended = NULL;
    call->outer = thread->suspended;
}

void call_check_buffers(struct call *call, struct call *described)
{
    if (described->buffer_count == 0)
        return;
    memory_before_buffers(call, described);
    if (LIKELY(!call->is_unsound))
        overlap_check_buffers(call, described);
    else
        described->buffer_count = 0;
}

COLD void call_handle_failure(struct call *call)
{
    if (call_succeeded(call)) {
        finding_settle_call(CALL_NOT_REFUSED);
        return;
    }
    fatal_end_job_if_put_off(call);
    failure_report_survivable(call, call->result);
    null_handles_note_failure(call);
    callbacks_run_put_off_handler(call);
}
