/* Handles that are null, garbage, of the wrong kind, or freed. */
#include "checks/handles/handles.h"

#include "checks/lifecycle/lifecycle.h"
#include "report/rank.h"
#include "state/abi/abi.h"
#include "state/bindings.h"
#include "state/lifecycle.h"
#include "state/memory/scan.h"
#include "state/objects/describe.h"
#include "state/objects/quarantined.h"
#include "state/objects/registry.h"

#include <inttypes.h>

/* "a group" */
static struct phrase one_of(enum object_kind kind)
{
    return phrase_of("%s %s", kind == OBJECT_INFO || kind == OBJECT_ERRHANDLER ? "an" : "a",
                     kind_rows[kind].noun);
}

static const struct object *find_as_other_kind(enum object_kind kind, handle_value value)
{
    for (enum object_kind other = OBJECT_COMM; other < OBJECT_KIND_COUNT; other++) {
        /* Keyvals are small numbers, as much garbage is. */
        const struct object *object =
            other == kind || other == OBJECT_KEYVAL ? NULL : object_find_live(other, value);
        if (object)
            return object;
    }
    return NULL;
}

static struct phrase explain_garbage(const struct call *call, enum object_kind kind,
                                     handle_value value)
{
    if (bindings_contain(call->return_address) && value == 0)
        return phrase_of("the Fortran handle names no live %s", kind_rows[kind].noun);
    if (heap->is_painting && paint_matches(heap->paint, (uint32_t)value))
        return phrase_of("the variable that it comes from was never written");
    return phrase_of("no MPI call has returned the value %#" PRIxPTR,
                     sizeof(MPI_Comm) == sizeof(int) ? (unsigned)value : value);
}

static void report_invalid(struct call *call, enum object_kind kind, handle_value value,
                           struct handle_source source)
{
    bool is_null = value == kind_rows[kind].null;
    const struct object *other = is_null ? NULL : find_as_other_kind(kind, value);
    struct phrase name = handle_name(call, source), garbage = explain_garbage(call, kind, value);
    const char *why = other ? other->name : is_null ? NULL : garbage.text;
    call_report(
        call, RULE_INVALID_HANDLE,
        &(struct finding_parts){.object = other,
                                .detail = why ? phrase_of("%s: %s", name.text, why).text : NULL},
        "needs %s, but %s is %s", one_of(kind).text, name.text,
        is_null ? kind_rows[kind].null_name
        : other ? one_of(other->kind).text
                : "not one");
}

static void report_freed(struct call *call, const struct object *object,
                         struct handle_source source)
{
    /* Nearly every call on a request or message frees it, and so will free our placeholder. */
    if (object->kind == OBJECT_REQUEST || object->kind == OBJECT_MESSAGE)
        quarantined_forget(object);
    struct phrase detail =
        phrase_of("%s: made by %s, and ended by %s", handle_name(call, source).text,
                  object->creator ? object->creator->name : "the library", object->destroyer->name);
    call_report(call, RULE_FREED_HANDLE,
                &(struct finding_parts){.object = object, .detail = detail.text},
                "is given %s that no longer exists", one_of(object->kind).text);
}

/* Whether a freed record's value can only be a stale copy. */
static bool is_surely_stale(const struct call *call, const struct object *object)
{
    /* The library hands callbacks objects that the program has freed and it still uses. */
    if (call->outer && object->kind != OBJECT_REQUEST)
        return false;
    /* The C++ bindings make error handlers and keyvals behind the C interface. */
    bool may_be_remade = registry_is_incomplete() ||
                         (bindings_contain(call->return_address) &&
                          (object->kind == OBJECT_ERRHANDLER || object->kind == OBJECT_KEYVAL));
    return object->is_quarantined || !may_be_remade;
}

static struct object *adopt(struct call *call, enum object_kind kind, handle_value value)
{
    /* What a callback is given may be the library's own, and vanish without our knowing. */
    if (call->outer || kind == OBJECT_REQUEST)
        return NULL;
    /* A thread communicator gives each thread another rank, so one record cannot describe it. */
    if (kind == OBJECT_COMM && lifecycle.has_thread_communicators)
        return NULL;
    /* It could be garbage, on which our queries would crash. */
    if (!abi_has(QUIRK_HANDLES_ARE_RECOGNISABLE)) {
        rank_note_limit(RULES_ALL, "calls on some handles",
                        "no MPI call that we saw has made them");
        return NULL;
    }
    return object_adopt(kind, value, ORIGIN_UNSEEN, NULL);
}

/* Any small number looks like a keyval, so one is accepted only if we may have missed its making.
 */
static bool could_be_unseen(const struct call *call, enum object_kind kind, handle_value value)
{
    if (kind == OBJECT_KEYVAL && !registry_is_incomplete() && !call->outer &&
        !bindings_contain(call->return_address))
        return false;
    if (kind == OBJECT_FILE && registry_is_incomplete())
        return value != 0;
    return abi_handle_is_plausible(kind, value);
}

COLD struct object *handle_judge(struct call *call, enum object_kind kind, handle_value value,
                                 struct handle_source source)
{
    const struct object *freed = object_find(kind, value);
    struct object *adopted = NULL;
    if (kind == OBJECT_COMM &&
        (value == HANDLE_VALUE(MPI_COMM_WORLD) || value == HANDLE_VALUE(MPI_COMM_SELF)))
        lifecycle_check_world_is_running(call);
    else if (freed && is_surely_stale(call, freed))
        report_freed(call, freed, source);
    else if (value == kind_rows[kind].null || (!freed && !could_be_unseen(call, kind, value)))
        report_invalid(call, kind, value, source);
    else if (!freed)
        adopted = adopt(call, kind, value);
    call->is_unsound |= !adopted;
    return adopted;
}

bool handles_report_unfinished(struct call *call)
{
    const struct object *comm = &call->communicator->object;
    call->is_unsound = true;
    struct phrase help = phrase_of("complete the request of %s first", comm->creator->name);
    return call_report(
        call, RULE_INVALID_HANDLE, &(struct finding_parts){.object = comm, .help = help.text},
        "is given a communicator that %s has not finished making", comm->creator->name);
}

void handles_check_info(struct call *call, const MPI_Info *info)
{
    if (call_parameter(call, info) && *info != MPI_INFO_NULL)
        handle_resolve_at(call, OBJECT_INFO, HANDLE_VALUE(*info),
                          (struct handle_source){info, NO_INDEX});
}
