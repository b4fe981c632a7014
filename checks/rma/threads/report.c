#include "checks/report.h"
#include "base/elf_object.h"
#include "checks/rma/threads/parts.h"
#include "checks/threads/pairs.h"
#include "state/memory/heap.h"
#include "state/rma/threads/gaps.h"

#include <inttypes.h>

static bool may_know_its_thread(const struct thread_access *access)
{
    const struct stack *stack = access->record.stack;
    return stack->depth == 0 || elf_has_thread_locals(stack->frames[0]);
}

/* One thread may have run both tasks with a block that it keeps for itself, or with the part of an
 * array that a thread-local variable names. */
static bool is_one_object(const struct thread_access *a, const struct thread_access *b,
                          int64_t byte)
{
    struct block block;
    const struct task_event *one = &a->moment.call.event, *other = &b->moment.call.event;
    if (one->task == other->task)
        return true;
    if (one->thread == other->thread && (may_know_its_thread(a) || may_know_its_thread(b)))
        return false;
    return a->space != SPACE_OF_MEMORY || !heap->find(byte, &block) ||
           rma_window_holding(byte, byte + 1, NULL) ||
           (task_thread && pair_shares_memory(one, other, byte));
}

static const char *name_of(const struct thread_access *access)
{
    const struct function *function = access->moment.call.function;
    return function ? function->name : record_writes(&access->record) ? "a store" : "a load";
}

static const char *verb_of(const struct thread_access *access)
{
    return record_writes(&access->record) ? "writing" : "reading";
}

static void describe_pair(struct finding *finding, const struct thread_call *subject,
                          const struct thread_call *other, const char *evidence)
{
    pair_describe(finding, &(struct pair){*other, *subject, PAIR_UNORDERED, .evidence = evidence});
}

static void show_origin(struct finding *finding, enum task_kind kind, const char *whose, int rank,
                        const struct stack *stack)
{
    if (stack && stack->depth > 0)
        finding_related(finding, phrase_of("%s of %s began here", task_kind_name(kind), whose).text,
                        rank, stack);
}

/* One of the two is a one-sided access that another thread's call completed in this run. */
static void describe_completion(struct finding *finding, const struct thread_access *earlier,
                                const struct thread_access *later,
                                const struct thread_access *other, struct missing_order missing)
{
    finding_detail(finding,
                   "%s completed %s in this run, but nothing places it between that and %s",
                   missing.completion->function->name, name_of(earlier), name_of(later));
    finding_detail(finding, "%s", missing.evidence);
    finding_related(finding, "conflicting access here", THIS_RANK, other->record.stack);
    finding_related(finding, "the other thread's call", THIS_RANK, missing.completion->stack);
    const struct thread_call *calls[] = {&earlier->moment.call, missing.completion};
    for (unsigned i = 0; i < LENGTH_OF(calls); i++)
        show_origin(finding, calls[i]->event.origin.kind, calls[i]->function->name, THIS_RANK,
                    task_origin_stack(calls[i]->event.origin));
    finding_help(finding, "let each thread complete its own accesses, or order the threads both "
                          "before and after the call that does");
}

static void describe_bytes(struct finding *finding, const struct thread_access *subject,
                           const struct thread_access *other, int64_t byte)
{
    const struct thread_access *call = subject->record.source == SOURCE_TARGET ? subject : other;
    if (subject->is_to_file)
        finding_detail(finding, "both touch byte %" PRId64 " of the file", byte);
    else if (call->record.source != SOURCE_TARGET)
        finding_detail(finding, "both touch byte %" PRId64 " of the data of %s",
                       byte - other->record.low, name_of(other));
    else if (rma_window_shape(call->window, call->rank, &(struct window_shape){0}))
        finding_detail(finding, "both touch byte %" PRId64 " of the window on rank %d",
                       byte - (call->space ? 0 : (intptr_t)call->window->window->base),
                       rma_window_world_rank(call->window, call->rank));
}

/* The finding is at the load or store, whichever came first; else at the later call. */
COLD bool conflict_report(const struct thread_access *earlier, const struct thread_access *later,
                          int64_t byte, struct missing_order missing)
{
    if (!is_one_object(earlier, later, byte))
        return false;
    bool blames_earlier = earlier->record.source == SOURCE_PROGRAM;
    const struct thread_access *subject = blames_earlier ? earlier : later;
    const struct thread_access *other = blames_earlier ? later : earlier;
    const struct function *function = subject->moment.call.function;
    bool is_race = subject->record.source == SOURCE_TARGET || other->record.source == SOURCE_TARGET;
    struct finding *finding =
        finding_begin_as(subject->is_to_file ? RULE_IO_RACE
                         : is_race           ? RULE_RMA_RACE
                         : function          ? RULE_BUFFER_OVERLAP
                                             : RULE_BUFFER_IN_USE,
                         SEVERITY_ERROR, function ? function->name : NULL, subject->record.stack);
    if (!finding)
        return true;
    bool is_own = subject->moment.call.event.task == other->moment.call.event.task;
    const char *whose = is_own ? "an earlier" : "another thread's";
    if (is_race)
        finding_message(finding, "%s races with %s %s", name_of(subject), whose, name_of(other));
    else
        finding_message(finding, "%s %s a buffer that %s %s may be %s",
                        function ? function->name : "the program",
                        record_writes(&subject->record) ? "writes to" : "reads", whose,
                        name_of(other), verb_of(other));
    describe_bytes(finding, subject, other, byte);
    if (missing.completion && (is_own || moment_follows(&later->moment, &earlier->moment.call))) {
        describe_completion(finding, earlier, later, other, missing);
    } else {
        describe_pair(finding, &subject->moment.call, &other->moment.call, missing.evidence);
        finding_help(finding, "order the two threads, as by a barrier, a taskwait or a dependence");
    }
    finding_emit(finding);
    return true;
}

COLD void conflict_report_epoch(const struct thread_call *access, const struct thread_call *step,
                                unsigned effects, const char *evidence)
{
    struct finding *finding =
        finding_begin_as(RULE_RMA_EPOCH, SEVERITY_ERROR, access->function->name, access->stack);
    if (!finding)
        return;
    finding_message(finding, "%s may come before or after another thread's %s, which %s its epoch",
                    access->function->name, step->function->name,
                    !(effects & STEP_CLOSES) ? "opens"
                    : effects & STEP_OPENS   ? "opens or closes"
                                             : "closes");
    describe_pair(finding, access, step, evidence);
    finding_help(finding, "let the threads wait for each other, as by a barrier, after an epoch is "
                          "opened and before it is closed");
    finding_emit(finding);
}

void hybrid_describe_gap(struct finding *finding, const struct access_record *record,
                         const char *name)
{
    const struct thread_gap *gap = thread_gap_of(record);
    if (!gap)
        return;
    const char *call = functions[gap->facts.function].name;
    finding_detail(finding, "rank %d: nothing makes %s in %s %s %s in %s", record->origin, name,
                   task_kind_name(gap->facts.kinds[0]),
                   gap->facts.is_late ? "complete before" : "wait for", call,
                   task_kind_name(gap->facts.kinds[1]));
    finding_related(finding, "the other thread's call", record->origin, gap->call);
    show_origin(finding, gap->facts.kinds[0], name, record->origin, gap->origins[0]);
    show_origin(finding, gap->facts.kinds[1], call, record->origin, gap->origins[1]);
    finding_help(finding,
                 "%s orders only the thread that calls it; order the two threads of rank %d too, "
                 "as by a barrier, a taskwait or a dependence",
                 call, record->origin);
}
