/* The handles of a general call, as its row describes them. */
#include "checks/handles/handles.h"

#include "checks/report.h"
#include "state/objects/quarantine.h"

#include <string.h>

/* The library's error handlers and the empty group come back from queries, and are freed in turn.
 */
static void check_may_be_freed(struct call *call, const struct object *object)
{
    if (object->origin != ORIGIN_PREDEFINED || object->kind == OBJECT_ERRHANDLER ||
        object->kind == OBJECT_GROUP || !object->name)
        return;
    call->is_unsound = true;
    struct finding *finding = call_finding(call, RULE_INVALID_HANDLE);
    if (!finding)
        return;
    finding_message(finding, "%s is given %s, which is predefined and cannot be freed",
                    call->function->name, object->name);
    finding_emit(finding);
}

static enum object_kind owner_of_keyval(const struct object *keyval)
{
    if (keyval->creator)
        return keyval->creator->subject;
    return strncmp(keyval->name, "MPI_WIN_", strlen("MPI_WIN_")) == 0 ? OBJECT_WIN : OBJECT_COMM;
}

static void check_keyval(struct call *call, const struct object *keyval, unsigned roles)
{
    const char *function = call->function->name;
    const char *maker = keyval->creator ? keyval->creator->name : keyval->name;
    bool is_wrong_family = maker && owner_of_keyval(keyval) != call->function->subject;
    bool changes_predefined = keyval->name && !(roles & ROLE_INPUT);
    if (!is_wrong_family && !changes_predefined)
        return;
    struct finding *finding = call_finding(call, RULE_INVALID_HANDLE);
    if (!finding)
        return;
    if (is_wrong_family)
        finding_message(finding, "%s is given a keyval for another kind of object (%s)", function,
                        maker);
    else
        finding_message(finding, "%s is given %s, which is predefined and can only be read",
                        function, maker);
    finding_object_history(finding, keyval);
    finding_emit(finding);
}

static void check_errhandler(struct call *call, const struct object *handler)
{
    const struct function *function = call->function, *maker = handler->creator;
    if (!(function->flags & FUNCTION_SETS_ERRHANDLER) || !maker ||
        maker->subject == function->subject)
        return;
    struct finding *finding = call_finding(call, RULE_INVALID_HANDLE);
    if (!finding)
        return;
    finding_message(finding, "%s is given an error handler for another kind of object (%s)",
                    function->name, maker->name);
    finding_object_history(finding, handler);
    finding_emit(finding);
}

/* A freed keyval lives on in its attributes, which the program still has to read and delete. */
static bool is_lingering_keyval(handle_value value)
{
    const struct object *keyval = object_find(OBJECT_KEYVAL, value);
    return keyval && keyval->copies == 0 && keyval->has_attributes && !keyval->is_quarantined;
}

static void resolve_one(struct general *general, const struct parameter *parameter,
                        handle_value value, struct handle_source source)
{
    struct call *call = &general->call;
    enum object_kind kind = parameter->kind;
    if ((parameter->roles & ROLE_OPTIONAL && value == kind_null(kind)) ||
        (parameter->roles & ROLE_LINGERING && is_lingering_keyval(value)))
        return;
    struct object *object = handle_resolve_at(call, kind, value, source);
    if (!object) {
        const struct object *freed = object_find(kind, value);
        if (freed && parameter->roles & ROLE_FREE)
            quarantine_forget(freed);
        return;
    }
    if (parameter->roles & ROLE_COMMITTED)
        handles_check_committed(call, object, source);
    if (parameter->roles & ROLE_FREE) {
        check_may_be_freed(call, object);
        object_pin(object);
        general->freed = object;
    } else if (kind == OBJECT_ERRHANDLER) {
        check_errhandler(call, object);
    }
    if (kind == OBJECT_KEYVAL && !call->is_faulted)
        check_keyval(call, object, parameter->roles);
    else if (kind == OBJECT_COMM && !call->communicator)
        call->communicator = (struct communicator *)object;
    else if (kind == OBJECT_WIN && !general->window)
        general->window = (struct window *)object;
    else if (kind == OBJECT_FILE && !general->file)
        general->file = (struct file *)object;
}

void handles_resolve_general(struct general *general)
{
    const struct function *function = general->call.function;
    for (unsigned index = 0; index < function->parameter_count; index++) {
        const struct parameter *parameter = &function->parameters[index];
        const union word *argument = &general->arguments[index];
        if (parameter->kind == OBJECT_NONE || parameter->roles & ROLE_IGNORED)
            continue;
        if (!parameter->is_pointer) {
            resolve_one(general, parameter, argument->handle, (struct handle_source){argument, -1});
        } else if (!argument->pointer) {
            continue;
        } else if (parameter->roles & (ROLE_FREE | ROLE_INOUT)) {
            resolve_one(general, parameter, kind_load(parameter->kind, argument->pointer, 0),
                        (struct handle_source){argument, -1});
        } else if (parameter->length_index >= 0) {
            int64_t length = general->arguments[parameter->length_index].integer;
            for (int64_t item = 0; item < length && !general->call.is_faulted; item++)
                resolve_one(general, parameter, kind_load(parameter->kind, argument->pointer, item),
                            (struct handle_source){argument, item});
        }
    }
    if (function->flags & FUNCTION_COLLECTIVE && general->call.communicator &&
        !general->call.is_faulted)
        handles_check_finished(&general->call);
}
