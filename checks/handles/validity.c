/* Handles that are null, garbage, of the wrong kind, or freed. */
#include "checks/handles/handles.h"

#include "checks/lifecycle/lifecycle.h"
#include "checks/report.h"
#include "report/rank.h"
#include "state/abi/abi.h"
#include "state/bindings.h"
#include "state/lifecycle.h"
#include "state/memory/scan.h"
#include "state/objects/quarantine.h"
#include "state/objects/registry.h"
#include "state/objects/type.h"

#include <inttypes.h>
#include <stdio.h>

struct handle_name handle_name(const struct call *call, struct handle_source source)
{
    struct handle_name name;
    const char *parameter = call_parameter_name(call, source.field);
    if (source.index < 0)
        snprintf(name.text, sizeof name.text, "%s", parameter);
    else
        snprintf(name.text, sizeof name.text, "%s[%" PRId64 "]", parameter, source.index);
    return name;
}

static const char *article_of(enum object_kind kind)
{
    return kind == OBJECT_INFO || kind == OBJECT_ERRHANDLER ? "an" : "a";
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

static void report_invalid(struct call *call, enum object_kind kind, handle_value value,
                           struct handle_source source)
{
    struct finding *finding = call_finding(call, RULE_INVALID_HANDLE);
    if (!finding)
        return;
    const char *function = call->function->name, *noun = kind_noun(kind);
    struct handle_name name = handle_name(call, source);
    const struct object *other = find_as_other_kind(kind, value);
    if (value == kind_null(kind)) {
        finding_message(finding, "%s needs %s %s, but %s is %s", function, article_of(kind), noun,
                        name.text, kind_null_name(kind));
    } else if (other) {
        finding_message(finding, "%s needs %s %s, but %s is %s %s", function, article_of(kind),
                        noun, name.text, article_of(other->kind), kind_noun(other->kind));
        if (other->name)
            finding_detail(finding, "%s: %s", name.text, other->name);
        finding_object_history(finding, other);
    } else {
        finding_message(finding, "%s needs %s %s, but %s is not one", function, article_of(kind),
                        noun, name.text);
        if (bindings_contain(call->return_address) && value == 0)
            finding_detail(finding, "%s: the Fortran handle names no live %s", name.text, noun);
        else if (heap->is_painting && paint_matches(heap->paint, (uint32_t)value))
            finding_detail(finding, "%s: the variable that it comes from was never written",
                           name.text);
        else
            finding_detail(finding, "%s: no MPI call has returned the value %#" PRIxPTR, name.text,
                           sizeof(MPI_Comm) == sizeof(int) ? (unsigned)value : value);
    }
    finding_emit(finding);
}

static void report_freed(struct call *call, const struct object *object,
                         struct handle_source source)
{
    /* Nearly every call on one of these ends it, and with it what we have put in its place. */
    if (object->kind == OBJECT_REQUEST || object->kind == OBJECT_MESSAGE)
        quarantine_forget(object);
    struct finding *finding = call_finding(call, RULE_FREED_HANDLE);
    if (!finding)
        return;
    finding_message(finding, "%s is given %s %s that no longer exists", call->function->name,
                    article_of(object->kind), kind_noun(object->kind));
    finding_detail(finding, "%s: made by %s, and ended by %s", handle_name(call, source).text,
                   object->creator ? object->creator->name : "the library",
                   object->destroyer->name);
    finding_object_history(finding, object);
    finding_emit(finding);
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
    if (!ABI_HANDLES_ARE_RECOGNISABLE) {
        rank_note_limit(RULES_ALL, "calls on some handles",
                        "no MPI call that we saw has made them");
        return NULL;
    }
    bool is_new;
    struct object *object = registry_add(kind, value, ORIGIN_UNSEEN, NULL, &is_new);
    if (object && is_new) {
        registry_describe(object);
        if (kind == OBJECT_DATATYPE)
            ((struct type_object *)object)->is_committed = true;
    }
    return object;
}

/* Any small number looks like a keyval, so one is believed only where it could have been made. */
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
    else if (value == kind_null(kind) || (!freed && !could_be_unseen(call, kind, value)))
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
    struct finding *finding = call_finding(call, RULE_INVALID_HANDLE);
    if (!finding)
        return false;
    finding_message(finding, "%s is given a communicator that %s has not finished making",
                    call->function->name, comm->creator->name);
    finding_object_history(finding, comm);
    finding_help(finding, "complete the request of %s first", comm->creator->name);
    finding_emit(finding);
    return false;
}

void handles_check_info(struct call *call, const MPI_Info *info)
{
    if (call_parameter_name(call, info) && *info != MPI_INFO_NULL)
        handle_resolve_at(call, OBJECT_INFO, HANDLE_VALUE(*info), (struct handle_source){info, -1});
}
