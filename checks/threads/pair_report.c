#include "checks/threads/pairs.h"

#include "checks/report.h"

static const char *name_of(const struct thread_call *call)
{
    return call->function ? call->function->name : "the access";
}

static void show_origin(struct finding *finding, const struct thread_call *call, const char *whose)
{
    struct task_origin origin = call->event.origin;
    const struct stack *stack = task_origin_stack(origin);
    if (stack->depth)
        finding_background(finding,
                           phrase_of("%s of %s %s began here", task_kind_name(origin.kind), whose,
                                     call->function ? "call" : "access")
                               .text,
                           stack);
}

void pair_describe(struct finding *finding, const struct pair *pair)
{
    const struct thread_call *other = &pair->other, *now = &pair->now;
    if (pair->verdict == PAIR_OVERLAPPING)
        finding_detail(finding, "thread %u calls %s while thread %u is in %s", now->thread_number,
                       name_of(now), other->thread_number, name_of(other));
    else
        finding_detail(finding, "nothing orders %s in %s and %s in %s, %s", name_of(now),
                       task_kind_name(now->event.origin.kind), name_of(other),
                       task_kind_name(other->event.origin.kind),
                       pair->verdict == PAIR_EXCLUSIVE ? "and a lock only keeps them apart"
                                                       : "and no lock keeps them apart");
    if (pair->verdict != PAIR_OVERLAPPING && is_one_thread(&other->event, &now->event))
        finding_detail(finding, "one thread ran both this time, but two may in another run");
    else if (pair->evidence)
        finding_detail(finding, "%s", pair->evidence);
    finding_related(finding,
                    other->function ? "the other thread's call" : "the other thread's access",
                    THIS_RANK, other->stack);
    show_origin(finding, now, "this");
    show_origin(finding, other, "the other");
    /* Either call may be the one that comes second. */
    finding_clue(finding, CLUE_SHARES, CLUE_UNORDERED, now->stack);
    finding_clue(finding, CLUE_SHARES, CLUE_UNORDERED, other->stack);
}

void pair_explain_mismatch(struct finding *finding, const struct pair *pair)
{
    static const char *const kinds[] = {"data", "refusal", "failure"};
    for (size_t index = 0; index < LENGTH_OF(kinds); index++) {
        finding_clue(finding, CLUE_EXPLAINS, kinds[index], pair->now.stack);
        finding_clue(finding, CLUE_EXPLAINS, kinds[index], pair->other.stack);
    }
}
