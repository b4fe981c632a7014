#include "state/objects/null_handles.h"

#include "base/lock.h"
#include "state/thread.h"

#include <stdio.h>

/* Enough for a program to ask for the error's class and text, and for its rank. */
enum { CALLS_AFTER_FAILURE = 3 };

static struct lock sources_lock;
static struct null_sources sources[OBJECT_KIND_COUNT];
static _Thread_local struct {
    const struct stack *stack;
    uint64_t call_count;
} last_failure;

static void note_maker(struct call *call, enum object_kind kind, const char *cause)
{
    struct null_sources noted = {
        .maker = {call->function, call_stack(call), .error = call->result}};
    snprintf(noted.maker.cause, sizeof noted.maker.cause, "%s", cause);
    lock_acquire(&sources_lock);
    sources[kind] = noted;
    lock_release(&sources_lock);
}

void null_handles_note_failure(struct call *call)
{
    last_failure.stack = call_stack(call);
    last_failure.call_count = call->thread->call_count;
    const struct function *function = call->function;
    const char *file = call_is(call, FN_File_open) && !call->has_error
                           ? general_pointer((struct general *)call, ARG_filename)
                           : NULL;
    for (unsigned index = 0; index < function->parameter_count; index++)
        if (function->parameters[index].roles & ROLE_NEW)
            note_maker(call, function->parameters[index].kind, file ?: "");
}

static const char *why_no_object(const struct general *general)
{
    if (general_has(general, ARG_color))
        return "this rank's color was MPI_UNDEFINED";
    if (general_has(general, ARG_split_type))
        return "this rank's split_type was MPI_UNDEFINED, or names no resource that it has";
    if (general_has(general, ARG_group))
        return "this rank was not in the group";
    if (general_has(general, ARG_dims) || general_has(general, ARG_nnodes))
        return "the topology has fewer ranks than the communicator, and left this one out";
    return "";
}

void null_handles_note_result(struct general *general, enum object_kind kind)
{
    note_maker(&general->call, kind, why_no_object(general));
}

void null_handles_note_free(struct call *call, enum object_kind kind)
{
    const struct stack *stack = call_stack(call);
    lock_acquire(&sources_lock);
    sources[kind].freer = call->function;
    sources[kind].freed_at = stack;
    lock_release(&sources_lock);
}

struct null_sources null_handles_sources(enum object_kind kind)
{
    lock_acquire(&sources_lock);
    struct null_sources copy = sources[kind];
    lock_release(&sources_lock);
    return copy;
}

const struct stack *null_handles_recent_failure(void)
{
    return this_thread && this_thread->call_count - last_failure.call_count <= CALLS_AFTER_FAILURE
               ? last_failure.stack
               : NULL;
}
