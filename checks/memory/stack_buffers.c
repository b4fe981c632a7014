/* freed-in-use for a pending buffer on the stack, whose frame must last until MPI is done. */
#include "base/arch/processor.h"
#include "checks/memory/memory.h"

#include "checks/memory/describe.h"
#include "state/memory/frames.h"
#include "state/thread.h"

static COLD void check_for_temporary(struct call *call, struct pending_buffer *pending)
{
    struct storage storage;
    storage_outdate();
    storage_find(call, pending->low, 0, &storage);
    if (storage.kind != STORAGE_FRAME)
        return;
    pending->is_gone = pending->is_reported = true;
    struct finding *finding =
        finding_begin(RULE_FREED_IN_USE, pending->function->name, pending->stack);
    if (!finding)
        return;
    finding_message(finding, "%s is given a temporary array, which ends before the operation does",
                    pending->function->name);
    finding_detail(finding, "%s: %zu bytes on the stack that belong to no variable",
                   pending->parameter, (size_t)(pending->high - pending->low));
    finding_help(finding, FORTRAN_TEMPORARY_HELP);
    finding_emit(finding);
}

static NOINLINE void find_frame(struct call *call, struct pending_buffer *pending)
{
    if (!frames_cover(call, pending->low))
        return;
    const struct frame *frame = frames_find(call, pending->low);
    if (!frame)
        return;
    pending->frame_slot = frame->return_slot;
    pending->frame_return = frame->return_address;
    if (UNLIKELY(frame->layout->is_fortran) && frame->layout->names_every_array &&
        frame->calls_mpi && pending->region.count > 1 && !pending->is_reported &&
        !frame_has_local_at(frame, pending->low))
        check_for_temporary(call, pending);
}

void memory_pending_begins(struct pending_buffer *pending)
{
    struct call *call = this_thread->current;
    if (call && pending->low >= (uintptr_t)call->frame)
        find_frame(call, pending);
}

/* While a function runs, its return address stays where it was saved. */
__attribute__((no_sanitize_address)) static NOINLINE bool
has_returned(const struct call *call, const struct pending_buffer *pending)
{
    if (pending->thread != call->thread)
        return pending->thread->has_ended ||
               arch_plain_code_address(*pending->frame_slot) != pending->frame_return;
    return arch_plain_code_address(*pending->frame_slot) != pending->frame_return ||
           (pending->low < (uintptr_t)call->frame && frames_have_left(call, pending->low));
}

static COLD void report_returned(struct call *call, struct pending_buffer *pending)
{
    bool was_reported = pending->is_reported;
    pending->is_gone = pending->is_reported = true;
    struct finding *finding =
        was_reported ? NULL
                     : finding_begin(RULE_FREED_IN_USE, pending->function->name, pending->stack);
    if (!finding)
        return;
    char text[PENDING_TEXT_SIZE];
    finding_message(finding, "a function returned while a variable of its own was %s",
                    describe_pending(pending, text));
    finding_related(finding, "still in use here", THIS_RANK, call_stack(call));
    finding_help(finding, "finish with it before the function returns, or use memory that lasts");
    finding_emit(finding);
}

void memory_pending_ends(struct call *call, struct pending_buffer *pending)
{
    if (UNLIKELY(pending->frame_slot) && !pending->is_gone && UNLIKELY(has_returned(call, pending)))
        report_returned(call, pending);
}

void memory_before_completion(struct call *call, struct pending_buffer *first)
{
    for (struct pending_buffer *pending = first; pending; pending = pending->next)
        memory_pending_ends(call, pending);
}
