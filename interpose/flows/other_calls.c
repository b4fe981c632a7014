/* The flow of every call that has no descriptor of its own: constructors, destructors, queries. */
#include "checks/arguments/arguments.h"
#include "checks/handles/handles.h"
#include "interpose/allocator/memory_calls.h"
#include "interpose/errors/errors.h"
#include "interpose/files/files.h"
#include "interpose/flows/flows.h"
#include "interpose/flows/inspection.h"
#include "interpose/flows/requests.h"
#include "interpose/messages/matching.h"
#include "interpose/windows/windows.h"

static NOINLINE void check(struct general *general)
{
    struct call *call = &general->call;
    const struct general_steps *steps = &general_steps[call->function->id];
    journal_settle();
    handles_resolve_general(general);
    if (call->function->flags & FUNCTION_COLLECTIVE && call->communicator)
        recorder_count_collective(call->communicator);
    if (!call->is_unsound)
        arguments_check_general(general);
    if (steps->check && !call->is_unsound)
        steps->check(general);
    if (!call->is_unsound)
        memory_before_general(general);
    call_forward(call);
    rma_before_general(general);
    if (general->file)
        files_before_general(general);
    if (general->freed)
        lifetime_begin_free(general->freed, call);
    if (steps->prepare)
        steps->prepare(general);
    if (level_is_full() && !call->is_untimely)
        matching_before_general(general);
}

void general_begin(struct general *general)
{
    if (call_begin_as(&general->call,
                      general->call.function->flags & FUNCTION_CONVERSION ? CALL_QUERY : CALL_ANY))
        check(general);
}

static void record(struct general *general)
{
    struct call *call = &general->call;
    if (call_succeeded(call)) {
        creation_record(general);
        if (general_steps[call->function->id].record)
            general_steps[call->function->id].record(general);
        if (UNLIKELY(options.needs_general_flows))
            inspection_after_general(general);
    }
    request_record(call);
    if (level_is_full())
        matching_after_general(general);
    rma_after_general(general);
    if (call->function->subject == OBJECT_FILE)
        files_after_general(general);
    if (call_succeeded(call))
        recorder_after_general(general);
    if (call_succeeded(call) && !call->is_unsound) {
        memory_after_general(general);
        const struct object *made = call->request_handle ? NULL : general->created;
        if (made && (kind_uses_context(made->kind) || made->kind == OBJECT_SESSION))
            errors_replace_handler(made->kind, made->value, general_has(general, ARG_errhandler));
    }
    request_launch(call);
}

void general_end(struct general *general)
{
    struct call *call = &general->call;
    if (!call->is_untimely)
        record(general);
    if (general->freed)
        lifetime_end_free(general->freed, call, call_succeeded(call));
    call_end(call);
}

static inline bool is_surely_good(const struct parameter *parameter, union word argument)
{
    if (parameter->roles & ROLE_IGNORED)
        return true;
    if (parameter->is_pointer)
        return argument.pointer && argument.pointer != MPI_STATUS_IGNORE;
    return object_find_live(parameter->kind, argument.handle);
}

/* Programs ask for their rank or the time in their innermost loops. */
void query_begin(struct general *general)
{
    struct call *call = &general->call;
    if (!call_begin_as(call, CALL_QUERY))
        return;
    const struct function *function = call->function;
    for (unsigned index = 0; index < function->parameter_count; index++) {
        if (UNLIKELY(!is_surely_good(&function->parameters[index], general->arguments[index]))) {
            check(general);
            return;
        }
    }
    call_forward(call);
}

void query_end(struct general *general)
{
    struct call *call = &general->call;
    if (call_succeeded(call) && !call->is_unsound)
        memory_after_general(general);
    call_end(call);
}
