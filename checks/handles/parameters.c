/* The handles of a general call, as its row describes them. */
#include "checks/handles/handles.h"

#include "state/objects/quarantined.h"

/* The library's error handlers and the empty group come back from queries, and so may be freed. */
static void check_may_be_freed(struct call *call, const struct object *object)
{
    if (!object->name || object->kind == OBJECT_ERRHANDLER || object->kind == OBJECT_GROUP)
        return;
    call->is_unsound = true;
    call_report(call, RULE_INVALID_HANDLE,
                &(struct finding_parts){.help = "free only what the program has made; compare the "
                                                "handle first if it may be either"},
                "is given %s, which is predefined and cannot be freed", object->name);
}

/* A keyval or an error handler is made for communicators, or for windows, and so on. */
static bool check_subject(struct call *call, const struct object *object)
{
    return !object->subject || object->subject == call->function->subject ||
           call_report(call, RULE_INVALID_HANDLE, &(struct finding_parts){.object = object},
                       "is given %s for another kind of object (%s)",
                       object->kind == OBJECT_KEYVAL ? "a keyval" : "an error handler",
                       object->creator ? object->creator->name : object->name);
}

static void check_keyval(struct call *call, const struct object *keyval, unsigned roles)
{
    if (check_subject(call, keyval) && keyval->name && !(roles & ROLE_INPUT))
        call_report(call, RULE_INVALID_HANDLE,
                    &(struct finding_parts){.help = "make a keyval of your own for this attribute"},
                    "is given %s, which is predefined and can only be read", keyval->name);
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
    if ((parameter->roles & ROLE_OPTIONAL && value == kind_rows[kind].null) ||
        (parameter->roles & ROLE_LINGERING && is_lingering_keyval(value)))
        return;
    struct object *object = handle_resolve_at(call, kind, value, source);
    if (!object) {
        const struct object *freed = object_find(kind, value);
        if (freed && parameter->roles & ROLE_FREE)
            quarantined_forget(freed);
        return;
    }
    if (parameter->roles & ROLE_COMMITTED)
        handles_check_committed(call, object, source);
    if (parameter->roles & ROLE_FREE) {
        check_may_be_freed(call, object);
        object_pin(object);
        general->freed = object;
    } else if (kind == OBJECT_ERRHANDLER && call->function->flags & FUNCTION_SETS_ERRHANDLER) {
        check_subject(call, object);
    }
    if (kind == OBJECT_KEYVAL && !call->has_error)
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
            resolve_one(general, parameter, argument->handle,
                        (struct handle_source){argument, NO_INDEX});
        } else if (!argument->pointer) {
            continue;
        } else if (parameter->roles & (ROLE_FREE | ROLE_INOUT)) {
            resolve_one(general, parameter, kind_load(parameter->kind, argument->pointer, 0),
                        (struct handle_source){argument, NO_INDEX});
        } else if (parameter->length_index >= 0) {
            int64_t length = general->arguments[parameter->length_index].integer;
            for (int64_t item = 0; item < length && !general->call.has_error; item++)
                resolve_one(general, parameter, kind_load(parameter->kind, argument->pointer, item),
                            (struct handle_source){argument, item});
        }
    }
    if (function->flags & FUNCTION_COLLECTIVE && general->call.communicator &&
        !general->call.has_error)
        handles_check_finished(&general->call);
}
