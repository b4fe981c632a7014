/* Holds on the stack, whose frames must outlast them. */
#include "checks/memory/held.h"

#include "checks/memory/describe.h"
#include "checks/memory/memory.h"
#include "checks/report.h"
#include "state/memory/frames.h"
#include "state/thread.h"

#include <stdio.h>
#include <string.h>

const char *held_reason(const struct hold *hold, char text[static HOLD_TEXT_SIZE])
{
    if (hold->kind == HOLD_OPERATION)
        snprintf(text, HOLD_TEXT_SIZE, "%s of a pending %s", hold->parameter, hold->function->name);
    else
        snprintf(text, HOLD_TEXT_SIZE, "the memory of %s",
                 hold->kind == HOLD_WINDOW ? "a window" : "the attached buffer");
    return text;
}

void held_relate(struct finding *finding, const struct hold *hold)
{
    const char *label = hold->kind == HOLD_OPERATION          ? "started here"
                        : hold->function->id == FN_Win_create ? "window created here"
                                                              : "attached here";
    finding_related(finding, label, THIS_RANK, hold->stack);
}

static COLD void check_for_temporary(struct call *call, struct hold *hold)
{
    struct storage storage;
    storage_outdate();
    storage_find(call, hold->low, 0, &storage);
    if (storage.kind != STORAGE_FRAME)
        return;
    hold->is_gone = hold->is_reported = true;
    struct finding *finding = finding_begin(RULE_FREED_IN_USE, hold->function->name, hold->stack);
    if (!finding)
        return;
    finding_message(finding, "%s is given a temporary array, which ends before the operation does",
                    hold->function->name);
    finding_detail(finding, "%s: %zu bytes on the stack that belong to no variable",
                   hold->parameter, (size_t)(hold->high - hold->low));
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

void memory_hold_begins(struct hold *hold)
{
    struct call *call = this_thread->current;
    if (!call || hold->low < (uintptr_t)call->frame || !frames_cover(call, hold->low))
        return;
    const struct frame *frame = frames_find(call, hold->low);
    if (!frame)
        return;
    hold->frame_slot = frame->return_slot;
    hold->frame_return = frame->return_address;
    if (UNLIKELY(frame->layout->is_fortran) && frame->layout->names_every_array &&
        frame->calls_mpi && hold->region.count > 1 && !hold->is_reported &&
        !has_variable_at(frame, hold->low))
        check_for_temporary(call, hold);
}

/* While a function runs, its return address stays where it was saved. */
__attribute__((no_sanitize_address)) static bool has_returned(const struct call *call,
                                                              const struct hold *hold)
{
    if (hold->thread != call->thread)
        return hold->thread->has_ended || *hold->frame_slot != hold->frame_return;
    return *hold->frame_slot != hold->frame_return ||
           (hold->low < (uintptr_t)call->frame && frames_have_left(call, hold->low));
}

static COLD void report_returned(struct call *call, struct hold *hold)
{
    bool was_reported = hold->is_reported;
    hold->is_gone = hold->is_reported = true;
    struct finding *finding =
        was_reported ? NULL : finding_begin(RULE_FREED_IN_USE, hold->function->name, hold->stack);
    if (!finding)
        return;
    char text[HOLD_TEXT_SIZE];
    finding_message(finding, "a function returned while a variable of its own was %s",
                    held_reason(hold, text));
    finding_related(finding, "still in use here", THIS_RANK, call_stack(call));
    finding_help(finding, "finish with it before the function returns, or use memory that lasts");
    finding_emit(finding);
}

void memory_hold_ends(struct call *call, struct hold *hold)
{
    if (hold->frame_slot && !hold->is_gone && UNLIKELY(has_returned(call, hold)))
        report_returned(call, hold);
}

void memory_before_completion(struct call *call, struct hold *holds)
{
    for (struct hold *hold = holds; hold; hold = hold->next)
        memory_hold_ends(call, hold);
}
