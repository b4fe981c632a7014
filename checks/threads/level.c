/* Which threads may call MPI, and whether at the same time. */
#include "checks/threads/threads.h"

#include "checks/report.h"
#include "generated/steps.h"

#include <string.h>
#include <time.h>

_Thread_local unsigned threads_unprompted_callbacks;

/* Under MPI_THREAD_SERIALIZED: the thread that is in a call. */
static _Atomic(struct thread *) thread_inside;

/* `asked` is capped at `provided`. */
struct thread_levels {
    int asked, provided;
};

/* The latest MPI_Session_init that was called while nothing else kept MPI running. */
static struct {
    atomic_int asked, provided;
    const struct thread *thread;
    const struct stack *started_at;
} session = {.asked = MPI_THREAD_MULTIPLE, .provided = MPI_THREAD_MULTIPLE};

static const struct {
    int level;
    const char *name;
} levels[] = {
    {MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
    {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
    {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
    {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"},
};

static const char *name_of_level(int level)
{
    for (size_t index = 0; index < LENGTH_OF(levels); index++) {
        if (levels[index].level == level)
            return levels[index].name;
    }
    return "an unknown level";
}

/* Each session has a level of its own, and we do not know to which of several a call belongs. */
static inline struct thread_levels levels_in_force(void)
{
    enum world_phase phase = lifecycle.phase;
    bool has_world = phase == WORLD_RUNNING || phase == WORLD_FINALIZING;
    int sessions = lifecycle.open_sessions;
    int asked = MPI_THREAD_MULTIPLE, provided = MPI_THREAD_MULTIPLE;
    if (LIKELY(has_world && sessions == 0 && !lifecycle.has_thread_communicators)) {
        asked = lifecycle.thread_level_required;
        provided = lifecycle.thread_level_provided;
    } else if (sessions == 1 && phase == WORLD_NOT_STARTED) {
        asked = session.asked;
        provided = session.provided;
    }
    return (struct thread_levels){asked < provided ? asked : provided, provided};
}

bool level_allows_overlap(void)
{
    return levels_in_force().provided >= MPI_THREAD_MULTIPLE;
}

/* MPI_THREAD_MULTIPLE if the info names no level. */
static int level_in(MPI_Info info)
{
    char name[32] = "";
    int is_set = 0;
    PMPI_Info_get(info, "thread_level", sizeof name - 1, name, &is_set);
    for (size_t index = 0; is_set && index < LENGTH_OF(levels); index++) {
        if (strcmp(levels[index].name, name) == 0)
            return levels[index].level;
    }
    return MPI_THREAD_MULTIPLE;
}

void threads_check_session(struct general *general)
{
    session.asked = session.provided = MPI_THREAD_MULTIPLE;
    MPI_Info info = general_info(general, ARG_info);
    if (lifecycle_mpi_is_usable())
        return;
    session.thread = general->call.thread;
    session.started_at = call_stack(&general->call);
    if (info != MPI_INFO_NULL)
        session.asked = level_in(info);
}

void threads_record_session(struct general *general)
{
    if (lifecycle_mpi_is_usable() || session.thread != general->call.thread)
        return;
#if MPI_VERSION >= 4
    MPI_Info used;
    if (PMPI_Session_get_info(*(MPI_Session *)general_pointer(general, ARG_session), &used) !=
        MPI_SUCCESS)
        return;
    session.provided = level_in(used);
    PMPI_Info_free(&used);
#endif
}

static void explain_level(struct finding *finding, enum rule rule)
{
    bool is_session = lifecycle.phase == WORLD_NOT_STARTED;
    const char *provided = name_of_level(levels_in_force().provided);
    if (is_session && session.asked != MPI_THREAD_MULTIPLE)
        finding_detail(finding, "the session asked for %s, and was given %s",
                       name_of_level(session.asked), provided);
    else if (is_session)
        finding_detail(finding, "the session was given %s", provided);
    else if (lifecycle.init_function->id == FN_Init_thread)
        finding_detail(finding, "the program asked for %s, and was given %s",
                       name_of_level(lifecycle.thread_level_required), provided);
    else
        finding_detail(finding, "MPI_Init gave %s", provided);
    finding_related(finding, "started here", THIS_RANK,
                    is_session ? session.started_at : lifecycle.started_at);
    if (rule == RULE_NONPORTABLE)
        finding_help(finding, "ask for the thread level that you use, since another library may "
                              "give no more than that");
}

static bool is_always_thread_safe(const struct function *function)
{
    return function->flags & FUNCTION_ANY_THREAD ||
           (function->flags & FUNCTION_ANY_TIME_WITH_SESSIONS && loaded_library.has_sessions);
}

struct finding *level_begin_overlap(struct call *call, enum rule rule, const struct thread *other)
{
    struct past_call theirs = thread_last_call(other);
    struct finding *finding = call_finding(call, rule);
    if (finding) {
        finding_detail(finding, "thread %u calls %s while thread %u is in %s", call->thread->number,
                       call->function->name, other->number,
                       theirs.function ? theirs.function->name : "its first call");
        finding_related(finding, "the other thread's call", THIS_RANK,
                        theirs.function ? stack_intern(&theirs.return_address, 1) : NULL);
    }
    return finding;
}

static COLD void report_overlap(struct call *call, enum rule rule, const struct thread *other)
{
    struct finding *finding = rule_enabled(rule) ? level_begin_overlap(call, rule, other) : NULL;
    if (!finding)
        return;
    finding_message(finding, "%s is called during another thread's call, under %s",
                    call->function->name, name_of_level(MPI_THREAD_SERIALIZED));
    explain_level(finding, rule);
    finding_emit(finding);
}

/* The call is not marked as having an error: whatever else is wrong with it has another cause. */
static COLD void report_other_thread(struct call *call, enum rule rule, int level)
{
    struct finding *finding =
        rule_enabled(rule) ? finding_begin(rule, call->function->name, call_stack(call)) : NULL;
    if (!finding)
        return;
    finding_message(finding, "%s is called by a thread other than the main one, under %s",
                    call->function->name, name_of_level(level));
    explain_level(finding, rule);
    finding_emit(finding);
}

/* What goes beyond the provided level is an error; beyond only the requested one, nonportable. */
void threads_enter(struct call *call)
{
    struct thread_levels level = levels_in_force();
    if (level.asked >= MPI_THREAD_MULTIPLE)
        return;
    struct thread *thread = call->thread;
    bool is_main =
        thread == (LIKELY(lifecycle.main_thread) ? lifecycle.main_thread : session.thread);
    bool takes_turns =
        level.asked == MPI_THREAD_SERIALIZED || level.provided == MPI_THREAD_SERIALIZED;
    if (LIKELY(is_main && !takes_turns) || is_always_thread_safe(call->function) ||
        threads_unprompted_callbacks > 0)
        return;
    bool is_harmless = call->function->flags & FUNCTION_NO_ERROR_CODE;
    if (!is_main && level.provided < MPI_THREAD_SERIALIZED)
        report_other_thread(call, is_harmless ? RULE_NONPORTABLE : RULE_THREAD_LEVEL,
                            level.provided);
    else if (!is_main && level.asked < MPI_THREAD_SERIALIZED)
        report_other_thread(call, RULE_NONPORTABLE, level.asked);
    if (!takes_turns || is_harmless)
        return;
    const struct thread *other = thread_mark(&thread_inside, thread);
    if (UNLIKELY(other))
        report_overlap(
            call, level.provided == MPI_THREAD_SERIALIZED ? RULE_THREAD_LEVEL : RULE_NONPORTABLE,
            other);
}

void threads_leave(struct call *call)
{
    thread_unmark(&thread_inside, call->thread);
}

/* A call that has only just begun is not in the history yet, so we look twice. */
static bool is_in_unsafe_call(const struct thread *thread)
{
    uint64_t call_count = thread->call_count;
    if (thread->has_ended || !thread->current || call_count == 0)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    const struct function *function = thread_last_call(thread).function;
    return function && thread->current && thread->call_count == call_count &&
           !is_always_thread_safe(function) && !(function->flags & FUNCTION_NO_ERROR_CODE);
}

static void check_others_have_returned(struct call *call)
{
    for (const struct thread *other = thread_first(); other; other = other->next) {
        if (other == call->thread || !is_in_unsafe_call(other))
            continue;
        struct finding *finding = level_begin_overlap(call, RULE_THREAD_LEVEL, other);
        if (finding) {
            finding_message(finding, "MPI_Finalize is called during another thread's call");
            finding_help(finding, "let the other threads finish their MPI calls first");
            finding_emit(finding);
        }
        return;
    }
}

void threads_check_finalize(struct call *call)
{
    if (levels_in_force().provided < MPI_THREAD_SERIALIZED || call->has_error)
        return;
    if (call->thread != lifecycle.main_thread) {
        struct phrase help =
            phrase_of("finalize on the thread that called %s", lifecycle.init_function->name);
        call_report(call, RULE_THREAD_LEVEL,
                    &(struct finding_parts){.started_at = lifecycle.started_at, .help = help.text},
                    "is called by a thread that did not start MPI");
        return;
    }
    /* An attribute's destructor may yet stop a thread, and a session outlives the world. */
    if (lifecycle.open_sessions == 0 && !lifecycle.has_thread_communicators &&
        !object_find(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_SELF))->has_attributes)
        check_others_have_returned(call);
}
