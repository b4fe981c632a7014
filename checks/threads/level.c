/* Which threads may call MPI, and whether at the same time. */
#include "checks/threads/threads.h"

#include "checks/report.h"
#include "checks/threads/funneled.h"
#include "checks/threads/sharing.h"
#include "generated/steps.h"

#include <string.h>
#include <sys/param.h>

_Thread_local unsigned threads_unprompted_callbacks;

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
    return (struct thread_levels){MIN(asked, provided), provided};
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

static COLD void report_turn(struct call *call, enum rule rule, const struct pair *pair)
{
    struct finding *finding = rule_enabled(rule) ? call_finding(call, rule) : NULL;
    if (!finding)
        return;
    finding_message(finding, "%s %s called during another thread's call, under %s",
                    call->function->name, pair_verb(pair), name_of_level(MPI_THREAD_SERIALIZED));
    pair_describe(finding, pair);
    explain_level(finding, rule);
    if (rule == RULE_THREAD_LEVEL)
        finding_help(finding, "make the calls under one lock, or ask for MPI_THREAD_MULTIPLE");
    finding_emit(finding);
}

void level_check_turn(struct call *call)
{
    if (!level_restricts(call->function))
        return;
    struct thread_levels level = levels_in_force();
    bool is_provided = level.provided == MPI_THREAD_SERIALIZED;
    struct pair_search search = {.use.kind = USE_CALL};
    struct pair pair;
    if (!is_provided && level.asked != MPI_THREAD_SERIALIZED) {
        pair_note(&search.use);
        return;
    }
    search.against = USE_BIT(USE_CALL);
    if (pair_find(&search, &pair) || pair_with_unnoted_call(NULL, &pair))
        report_turn(call, is_provided ? RULE_THREAD_LEVEL : RULE_NONPORTABLE, &pair);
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

bool level_allows_threads(void)
{
    return levels_in_force().provided >= MPI_THREAD_SERIALIZED;
}

bool level_is_main(const struct thread *thread)
{
    return thread == (LIKELY(lifecycle.main_thread) ? lifecycle.main_thread : session.thread);
}

/* Set once the main thread is in an MPI_Finalize that leaves nothing for other threads to use. */
static atomic_bool has_shut_threads_out;

static COLD void report_during_finalize(struct call *call)
{
    struct finding *finding = call_finding(call, RULE_THREAD_LEVEL);
    if (!finding)
        return;
    finding_message(finding, "%s is called while the main thread is in MPI_Finalize",
                    call->function->name);
    finding_related(finding, "finalized here", THIS_RANK, lifecycle.finalized_at);
    finding_help(finding, "join the other threads first, or put a barrier of the threads between");
    finding_emit(finding);
}

/* What goes beyond the provided level is an error; beyond only the requested one, nonportable. */
bool level_check_thread(struct call *call)
{
    struct thread_levels level = levels_in_force();
    if (level_is_main(call->thread))
        return funneled_check(call, level_restricts(call->function), level.asked, level.provided);
    if (UNLIKELY(lifecycle.phase == WORLD_FINALIZING) && has_shut_threads_out &&
        level_restricts(call->function) && !task_thread_is_ignored() && !call_is(call, FN_Finalize))
        report_during_finalize(call);
    if (level.asked >= MPI_THREAD_SERIALIZED || level_never_applies(call->function))
        return false;
    if (level.provided < MPI_THREAD_SERIALIZED)
        report_other_thread(call,
                            level_restricts(call->function) ? RULE_THREAD_LEVEL : RULE_NONPORTABLE,
                            level.provided);
    else
        report_other_thread(call, RULE_NONPORTABLE, level.asked);
    return false;
}

static void check_others_have_returned(struct call *call)
{
    struct pair pair;
    if (!pair_find(&(struct pair_search){.use.kind = USE_CALL, .against = USE_BIT(USE_CALL)},
                   &pair) &&
        !pair_with_unnoted_call(NULL, &pair))
        return;
    struct finding *finding = call_finding(call, RULE_THREAD_LEVEL);
    if (!finding)
        return;
    finding_message(finding, "MPI_Finalize %s called during another thread's call",
                    pair_verb(&pair));
    pair_describe(finding, &pair);
    finding_help(finding, "join the other threads first, or put a barrier of the threads between");
    finding_emit(finding);
}

void threads_check_finalize(struct call *call)
{
    if (!level_allows_threads() || call->has_error)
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
    has_shut_threads_out = lifecycle.open_sessions == 0 && !lifecycle.has_thread_communicators &&
                           !object_find(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_SELF))->has_attributes;
    if (call->thread->noted_call && has_shut_threads_out)
        check_others_have_returned(call);
}
