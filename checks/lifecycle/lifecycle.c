#include "checks/lifecycle/lifecycle.h"

#include "checks/report.h"
#include "state/bindings.h"
#include "state/lifecycle.h"
#include "state/objects/registry.h"

static COLD void report_untimely(struct call *call)
{
    call->is_untimely = call->is_unsound = call->has_error = true;
    bool is_late = lifecycle.finalized_at != NULL;
    /* A binding may call MPI several times for one call of the program's; they share its stack. */
    const char *name = bindings_name_of_call(call);
    struct finding *finding = finding_begin(
        is_late ? RULE_USE_AFTER_FINALIZE : RULE_USE_BEFORE_INIT, name, call_stack(call));
    if (!finding)
        return;
    if (!is_late)
        finding_message(finding, "%s is called before MPI_Init", name);
    else if (lifecycle.phase == WORLD_FINALIZED)
        finding_message(finding, "%s is called after MPI_Finalize", name);
    else
        finding_message(finding, "%s is called after the last MPI_Session_finalize", name);
    finding_related(finding, "finalized here", THIS_RANK, lifecycle.finalized_at);
    finding_emit(finding);
}

void lifecycle_check_idle_call(struct call *call)
{
    unsigned flags = call->function->flags;
    if (flags & FUNCTION_ANY_TIME ||
        (flags & FUNCTION_ANY_TIME_WITH_SESSIONS && loaded_library.has_sessions))
        return;
    /* Until MPI_Init returns, callers may be threads of the library or of a tool below us. */
    if (lifecycle.phase == WORLD_STARTING)
        call->is_untimely = call->is_unsound = true;
    else
        report_untimely(call);
}

void lifecycle_check_world_is_running(struct call *call)
{
    if (lifecycle.phase == WORLD_NOT_STARTED || lifecycle.phase == WORLD_FINALIZED)
        report_untimely(call);
}

void lifecycle_check_init(struct call *call)
{
    if (lifecycle.phase == WORLD_NOT_STARTED)
        return;
    call->is_untimely = call->is_unsound = true;
    struct finding *finding = call_finding(call, RULE_DOUBLE_INIT);
    if (!finding)
        return;
    finding_message(finding, "%s is called, but MPI was %s", call->function->name,
                    lifecycle.phase == WORLD_FINALIZED ? "finalized and cannot be started again"
                                                       : "already initialized");
    finding_related(finding, "started here", THIS_RANK, lifecycle.started_at);
    if (lifecycle.phase == WORLD_FINALIZED)
        finding_related(finding, "finalized here", THIS_RANK, lifecycle.finalized_at);
    finding_emit(finding);
}

static void report_unfinished(const struct function *starter, const struct stack *started_at,
                              const char *finisher, int status)
{
    struct finding *finding = finding_begin(RULE_MISSING_FINALIZE, starter->name, started_at);
    if (!finding)
        return;
    finding_message(finding, "the process exits without %s", finisher);
    finding_detail(finding, "its exit status is %d; %s was called here:", status, starter->name);
    finding_emit(finding);
}

void lifecycle_check_exit(int status)
{
    if (lifecycle.phase == WORLD_RUNNING)
        report_unfinished(lifecycle.init_function, lifecycle.started_at, "MPI_Finalize", status);
    object_list live = lifecycle.open_sessions > 0 ? registry_list_live() : (object_list){0};
    VECTOR_EACH (object, &live)
        if ((*object)->kind == OBJECT_SESSION)
            report_unfinished((*object)->creator, (*object)->created_at, "MPI_Session_finalize",
                              status);
    VECTOR_FREE(&live);
}
