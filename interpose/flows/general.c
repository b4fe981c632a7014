#include "checks/arguments/arguments.h"
#include "checks/errors/errors.h"
#include "checks/handles/handles.h"
#include "checks/lending.h"
#include "checks/matching/matching.h"
#include "checks/memory/memory.h"
#include "checks/requests/requests.h"
#include "checks/rma/rma.h"
#include "checks/verify/verify.h"
#include "interpose/flows/call.h"
#include "interpose/flows/creation.h"
#include "interpose/flows/flows.h"
#include "interpose/flows/requests.h"
#include "state/objects/quarantine.h"
#include "state/objects/registry.h"

static bool is_collective_on_communicator(const struct general *general)
{
    return general->call.function->flags & FUNCTION_COLLECTIVE && general->call.communicator;
}

static void begin_free(struct general *general)
{
    struct object *object = general->freed;
    if (registry_begin_free(object) && object->origin == ORIGIN_PROGRAM)
        quarantine_before_free(object, general->call.function);
}

static void end_free(struct general *general)
{
    struct object *object = general->freed;
    registry_end_free(object, &general->call, call_succeeded(&general->call));
    if (object->copies == 0 && object->origin == ORIGIN_PROGRAM)
        quarantine_after_free(object);
    object_unpin(object);
}

void general_begin(struct general *general)
{
    struct call *call = &general->call;
    const struct general_steps *steps = &general_steps[call->function->id];
    if (!call_begin(call))
        return;
    handles_resolve_general(general);
    if (is_collective_on_communicator(general))
        threads_enter_collective(call);
    if (!call->is_unsound)
        arguments_check_general(general);
    if (steps->check && !call->is_unsound)
        steps->check(general);
    if (!call->is_unsound) {
        memory_before_general(general);
        errors_before_general(general);
    }
    call_forward(call);
    rma_before_general(general);
    if (general->freed)
        begin_free(general);
    if (steps->prepare)
        steps->prepare(general);
    if (level_is_full() && !call->is_untimely)
        matching_before_general(general);
}

static void record(struct general *general)
{
    struct call *call = &general->call;
    if (call_succeeded(call)) {
        creation_record(general);
        if (general_steps[call->function->id].record)
            general_steps[call->function->id].record(general);
    }
    request_record(call);
    if (level_is_full())
        matching_after_general(general);
    rma_after_general(general);
    if (call_succeeded(call) && !call->is_unsound) {
        memory_after_general(general);
        errors_after_general(general);
    }
    request_launch(call);
}

void general_end(struct general *general)
{
    struct call *call = &general->call;
    if (!call->is_untimely)
        record(general);
    if (is_collective_on_communicator(general))
        threads_leave_collective(call);
    if (general->freed)
        end_free(general);
    call_end(call);
}

void flows_dispose(struct object *object)
{
    if (level_is_full())
        matching_object_destroyed(object);
    rma_object_destroyed(object);
    if (UNLIKELY(options.verify))
        verify_object_destroyed(object);
    if (object->kind == OBJECT_REQUEST)
        buffers_abandon(&((struct request *)object)->pending_buffers);
    else if (object->kind == OBJECT_FILE)
        buffers_abandon(&((struct file *)object)->split_buffers);
}
