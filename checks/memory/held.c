/* Holds on the stack, whose frames must outlast them. */
#include "checks/memory/held.h"

#include "checks/memory/describe.h"
#include "checks/memory/memory.h"
#include "checks/report.h"
#include "state/memory/frames.h"
#include "state/thread.h"

#include <stdio.h>
#include <string.h>

const char *held_reason(const struct pending_buffer *pending_buffer,
                        char text[static PENDING_TEXT_SIZE])
{
    if (pending_buffer->kind == PENDING_OPERATION)
        snprintf(text, PENDING_TEXT_SIZE, "%s of a pending %s", pending_buffer->parameter,
                 pending_buffer->function->name);
    else
        snprintf(text, PENDING_TEXT_SIZE, "the memory of %s",
                 pending_buffer->kind == PENDING_WINDOW ? "a window" : "the attached buffer");
    return text;
}

void held_relate(struct finding *finding, const struct pending_buffer *pending_buffer)
{
    const char *label = pending_buffer->kind == PENDING_OPERATION       ? "started here"
                        : pending_buffer->function->id == FN_Win_create ? "window created here"
                                                                        : "attached here";
    finding_related(finding, label, THIS_RANK, pending_buffer->stack);
}

static COLD void check_for_temporary(struct call *call, struct pending_buffer *pending_buffer)
{
    struct storage storage;
    storage_outdate();
    storage_find(call, pending_buffer->low, 0, &storage);
    if (storage.kind != STORAGE_FRAME)
        return;
    pending_buffer->is_gone = pending_buffer->is_reported = true;
    struct finding *finding =
        finding_begin(RULE_FREED_IN_USE, pending_buffer->function->name, pending_buffer->stack);
    if (!finding)
        return;
    finding_message(finding, "%s is given a temporary array, which ends before the operation does",
                    pending_buffer->function->name);
    finding_detail(finding, "%s: %zu bytes on the stack that belong to no variable",
                   pending_buffer->parameter, (size_t)(pending_buffer->high - pending_buffer->low));
    finding_help(finding, FORTRAN_TEMPORARY_HELP);
    finding_emit(finding);
}

static bool has_variable_at(const struct frame *frame, uintptr_t address)
{
    for (size_t i = 0; i < frame->layout->count; i++) {
        const struct local *local = &frame->layout->locals[i];
        if (address - (frame->registers[local->base] + local->offset) < local->variable.size)
            return true;
    }
    return false;
}

void memory_pending_begins(struct pending_buffer *pending_buffer)
{
    struct call *call = this_thread->current;
    if (!call || pending_buffer->low < (uintptr_t)call->frame ||
        !frames_cover(call, pending_buffer->low))
        return;
    const struct frame *frame = frames_find(call, pending_buffer->low);
    if (!frame)
        return;
    pending_buffer->frame_slot = frame->return_slot;
    pending_buffer->frame_return = frame->return_address;
    if (UNLIKELY(frame->layout->is_fortran) && frame->layout->names_every_array &&
        frame->calls_mpi && pending_buffer->region.count > 1 && !pending_buffer->is_reported &&
        !has_variable_at(frame, pending_buffer->low))
        check_for_temporary(call, pending_buffer);
}

/* While a function runs, its return address stays where it was saved. */
__attribute__((no_sanitize_address)) static bool
has_returned(const struct call *call, const struct pending_buffer *pending_buffer)
{
    if (pending_buffer->thread != call->thread)
        return pending_buffer->thread->has_ended ||
               *pending_buffer->frame_slot != pending_buffer->frame_return;
    return *pending_buffer->frame_slot != pending_buffer->frame_return ||
           (pending_buffer->low < (uintptr_t)call->frame &&
            frames_have_left(call, pending_buffer->low));
}

static COLD void report_returned(struct call *call, struct pending_buffer *pending_buffer)
{
    bool was_reported = pending_buffer->is_reported;
    pending_buffer->is_gone = pending_buffer->is_reported = true;
    struct finding *finding = was_reported
                                  ? NULL
                                  : finding_begin(RULE_FREED_IN_USE, pending_buffer->function->name,
                                                  pending_buffer->stack);
    if (!finding)
        return;
    char text[PENDING_TEXT_SIZE];
    finding_message(finding, "a function returned while a variable of its own was %s",
                    held_reason(pending_buffer, text));
    finding_related(finding, "still in use here", THIS_RANK, call_stack(call));
    finding_help(finding, "finish with it before the function returns, or use memory that lasts");
    finding_emit(finding);
}

void memory_pending_ends(struct call *call, struct pending_buffer *pending_buffer)
{
    if (pending_buffer->frame_slot && !pending_buffer->is_gone &&
        UNLIKELY(has_returned(call, pending_buffer)))
        report_returned(call, pending_buffer);
}

void memory_before_completion(struct call *call, struct pending_buffer *pending_buffers)
{
    for (struct pending_buffer *pending_buffer = pending_buffers; pending_buffer;
         pending_buffer = pending_buffer->next)
        memory_pending_ends(call, pending_buffer);
}
