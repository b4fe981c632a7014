#include "checks/lifecycle/lifecycle.h"

#include "base/arch/processor.h"
#include "base/names.h"
#include "base/options.h"
#include "checks/report.h"
#include "report/frames.h"
#include "report/log.h"
#include "state/bindings.h"
#include "state/lifecycle.h"
#include "state/objects/null_handles.h"
#include "state/objects/registry.h"
#include "state/thread.h"
#include "symbols/exceptions.h"
#include "symbols/place.h"
#include "symbols/python.h"

static const char *advice_for_late(const char *name)
{
    if (strcmp(name, "MPI_Finalize") == 0)
        return "finalize once; a library or a destructor can ask MPI_Finalized";
    if (text_matches(name, "*_free*|*_close"))
        return "free it before MPI_Finalize; a destructor or an exit handler must ask "
               "MPI_Finalized first";
    return "move MPI_Finalize after this call, or skip the call if MPI_Finalized says so";
}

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
    if (lifecycle.phase == WORLD_STARTING) {
        finding_message(finding, "%s is called while another thread is still in %s", name,
                        lifecycle.init_function->name);
        finding_related(finding, "started here", THIS_RANK, lifecycle.started_at);
        finding_help(finding, "let the other threads wait until MPI has started");
    } else if (!is_late)
        finding_message(finding, "%s is called before MPI_Init", name);
    else if (lifecycle.phase == WORLD_FINALIZED)
        finding_message(finding, "%s is called after MPI_Finalize", name);
    else
        finding_message(finding, "%s is called after the last MPI_Session_finalize", name);
    if (is_late)
        finding_help(finding, "%s", advice_for_late(name));
    finding_related(finding, "finalized here", THIS_RANK, lifecycle.finalized_at);
    finding_emit(finding);
}

/* Another rank may report what follows from it, so the merger adds this to those findings. */
static void note_exception(const struct call *call)
{
    char text[160];
    if (!exceptions_describe(call->return_address, text, sizeof text))
        return;
    log_write(json_pack("{ss so}", "type", "identity", "finalized_when", json_text(text)));
    if (!log_is_collected())
        complain("note: rank %d calls MPI_Finalize %s", lifecycle.world_rank, text);
}

/* Until MPI_Init returns, callers may be threads of the library or of a tool below us. */
static bool is_programs_thread(const struct call *call)
{
    const struct stack *start = lifecycle.started_at;
    return call->thread != lifecycle.main_thread && start && start->depth > 0 &&
           strcmp(place_of_frame(call->return_address).path,
                  place_of_frame(start->frames[0]).path) == 0;
}

void lifecycle_check_idle_call(struct call *call)
{
    unsigned flags = call->function->flags;
    if (flags & FUNCTION_ANY_TIME ||
        (flags & FUNCTION_ANY_TIME_WITH_SESSIONS && loaded_library.has_sessions))
        return;
    if (lifecycle.phase == WORLD_STARTING && !is_programs_thread(call))
        call->is_untimely = call->is_unsound = true;
    else
        report_untimely(call);
}

void lifecycle_check_world_is_running(struct call *call)
{
    if (lifecycle.phase == WORLD_NOT_STARTED || lifecycle.phase == WORLD_FINALIZED)
        report_untimely(call);
    else if (call_is(call, FN_Finalize))
        note_exception(call);
}

void lifecycle_check_init(struct call *call)
{
    if (lifecycle.phase == WORLD_NOT_STARTED) {
        exceptions_watch(call->return_address);
        return;
    }
    call->is_untimely = call->is_unsound = true;
    struct finding *finding = call_finding(call, RULE_DOUBLE_INIT);
    if (!finding)
        return;
    finding_message(finding, "%s is called, but MPI was %s", call->function->name,
                    lifecycle.phase == WORLD_FINALIZED ? "finalized and cannot be started again"
                                                       : "already initialized");
    finding_related(finding, "started here", THIS_RANK, lifecycle.started_at);
    if (lifecycle.phase == WORLD_FINALIZED) {
        finding_related(finding, "finalized here", THIS_RANK, lifecycle.finalized_at);
        finding_help(finding, "finalize once, when no part of the process needs MPI any more");
    }
    finding_emit(finding);
}

/* The stack has none of the program's frames if main has returned. */
static NOINLINE void show_exit(struct finding *finding)
{
    const struct stack *stack = stack_capture(__builtin_return_address(0), THIS_FRAME);
    json_t *frames = frames_of_stack(stack);
    if (json_array_size(frames))
        finding_related(finding, "exits here", THIS_RANK, stack);
    json_decref(frames);
}

static void report_unfinished(const struct function *starter, const struct stack *started_at,
                              const char *finisher, int status)
{
    struct finding *finding = finding_begin(RULE_MISSING_FINALIZE, starter->name, started_at);
    if (!finding)
        return;
    finding_message(finding, "the process exits without %s", finisher);
    finding_detail(finding, "its exit status is %d", status);
    struct past_call last = this_thread ? thread_last_call(this_thread) : (struct past_call){0};
    if (last.function)
        finding_detail(finding, "its last MPI call was %s", last.function->name);
    if (last.function && last.function != starter && !bindings_contain(last.return_address))
        finding_related(finding, "its last MPI call", THIS_RANK,
                        stack_intern(&last.return_address, 1));
    if (status)
        finding_related(finding, "one of its last MPI calls failed here", THIS_RANK,
                        null_handles_recent_failure());
    if (!python_is_present)
        show_exit(finding);
    finding_help(finding,
                 status ? "a rank that fails should call MPI_Abort, or else %s, before it exits"
                        : "call %s on every path to the exit, early returns included",
                 finisher);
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
