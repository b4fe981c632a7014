#include "checks/report.h"
#include "checks/rma/races/races.h"
#include "checks/rma/threads/threads.h"
#include "state/rma/order/shared_memory.h"
#include "state/rma/target_range.h"

#include <inttypes.h>
#include <stdio.h>

enum { ACCESS_NAME_SIZE = 64 };

/* "a store", "MPI_Put", "the buffer of MPI_Get" */
static const char *access_name(const struct access_record *record,
                               char text[static ACCESS_NAME_SIZE])
{
    if (record->source == SOURCE_PROGRAM)
        return record->kind == RECORD_READ ? "a load" : "a store";
    snprintf(text, ACCESS_NAME_SIZE, "%s%s",
             record->source == SOURCE_BUFFER ? "the buffer of " : "",
             functions[record->function].name);
    return text;
}

static const char *const epoch_texts[] = {
    [EPOCH_NONE] = "",
    [EPOCH_FENCE] = ", in a fence epoch",
    [EPOCH_START] = ", in an epoch of MPI_Win_start",
    [EPOCH_SHARED] = ", under a shared lock",
    [EPOCH_EXCLUSIVE] = ", under an exclusive lock",
};

static const char *const conflict_texts[] = {
    [CONFLICT_TYPES] = "accumulates are atomic only on the same basic type",
    [CONFLICT_ALIGNMENT] = "accumulates are atomic only where their elements line up",
    [CONFLICT_OPERATIONS] = ("the hint accumulate_ops, or its default, rules out concurrent "
                             "accumulates with these operations"),
    [CONFLICT_ORDERING] = "the hint accumulate_ordering lets the library swap them",
};

static void describe_access(struct finding *finding, const struct access_record *record,
                            int64_t base)
{
    char name[ACCESS_NAME_SIZE], atomic[96] = "";
    if (record->kind == RECORD_ATOMIC && record->type->predefined)
        snprintf(atomic, sizeof atomic, " with %s on %s", atomic_op_name(record->op),
                 record->type->predefined->name);
    const char *verb = record_writes(record) ? "writes" : "reads";
    if (record->source == SOURCE_BUFFER)
        verb = record_writes(record) ? "is written in" : "is read from";
    finding_detail(finding, "rank %d: %s %s %sbytes %" PRId64 "-%" PRId64 "%s%s", record->origin,
                   access_name(record, name), verb, record_is_run(record) ? "" : "some of ",
                   record->low - base, record->high - 1 - base, atomic, epoch_texts[record->epoch]);
}

static const char *missing_synchronisation(const struct access_record *subject,
                                           const struct access_record *other, struct order *order)
{
    if (records_are_direct(subject, other))
        return "a barrier or a message between the two accesses; MPI_Win_sync and a shared lock "
               "make no rank wait";
    if (subject->epoch == EPOCH_FENCE || other->epoch == EPOCH_FENCE)
        return "an MPI_Win_fence between them";
    if (subject->epoch == EPOCH_START || other->epoch == EPOCH_START)
        return "MPI_Win_complete and MPI_Win_wait between them, so that they are in different "
               "epochs";
    if (subject->origin == other->origin)
        return "MPI_Win_flush or MPI_Win_unlock between them; MPI_Win_flush_local and MPI_Wait do "
               "not complete a write at its target";
    /* Where each may have started first, it was only a possible order. */
    if (order_starts_before(other, subject, order) != order_starts_before(subject, other, order))
        return "MPI_Win_flush or MPI_Win_unlock before the first one's rank tells the other to go "
               "on; MPI_Win_flush_local and MPI_Wait do not complete a write at its target";
    return "any order between the two ranks: complete one access and then send a message, a flag "
           "or enter a barrier, or lock the target for both, at least once exclusively";
}

/* Accesses that are under way at a barrier are judged there, and again once they are complete. The
 * second look proves less, and must not add a warning to the error. */
static bool repeats_an_error(const struct stack *stack, bool is_proven)
{
    static VECTOR(const struct stack *) proven;
    VECTOR_EACH (known, &proven)
        if (*known == stack)
            return !is_proven;
    if (is_proven)
        (void)VECTOR_PUSH(&proven, stack);
    return false;
}

COLD void race_report(const struct race *race)
{
    bool blames_a = order_blames(race->pair.a, race->pair.b);
    const struct access_record *subject = blames_a ? race->pair.a : race->pair.b;
    const struct access_record *other = blames_a ? race->pair.b : race->pair.a;
    /* The loads of the flag that orders them may well have hit no watchpoint. */
    if (race->pair.unless && (subject->is_sampled || other->is_sampled))
        return;
    if (race->conflict != CONFLICT_ORDERING && repeats_an_error(subject->stack, !race->pair.unless))
        return;
    /* With that hint the program gave the order up, and either result is a defined one. */
    enum severity severity = race->conflict == CONFLICT_ORDERING || race->pair.unless
                                 ? SEVERITY_WARNING
                                 : SEVERITY_ERROR;
    struct finding *finding = finding_begin_as(
        RULE_RMA_RACE, severity,
        subject->source == SOURCE_PROGRAM ? NULL : functions[subject->function].name,
        subject->stack);
    if (!finding)
        return;

    const struct rma_window *rma = race->pair.a->window;
    int64_t base = race->target == rma->window->rank ? (intptr_t)rma->window->base : 0;
    char subject_name[ACCESS_NAME_SIZE], other_name[ACCESS_NAME_SIZE];
    finding_message(finding, "%s %s with %s", access_name(subject, subject_name),
                    race->pair.unless ? "may race" : "races", access_name(other, other_name));
    if (rma_window_shape(rma, race->target, &(struct window_shape){0})) {
        finding_detail(finding, "both touch byte %" PRId64 " of the window on rank %d",
                       race->address - base, rma_window_world_rank(rma, race->target));
    } else {
        base = race->address - race->address % ASSUMED_UNIT;
        finding_detail(
            finding, "both touch byte %" PRId64 ", counted from target_disp %" PRId64 " on rank %d",
            race->address - base, base / ASSUMED_UNIT, race->target);
    }
    describe_access(finding, subject, base);
    describe_access(finding, other, base);
    if (conflict_texts[race->conflict])
        finding_detail(finding, "%s", conflict_texts[race->conflict]);
    if (race->pair.unless)
        finding_detail(finding, "they race unless %s", race->pair.unless);
    finding_add_rank(finding, subject->origin);
    finding_add_rank(finding, other->origin);
    finding_related(finding, "conflicting access here", other->origin, other->stack);
    finding_help(finding, "what is missing is %s",
                 missing_synchronisation(subject, other, race->order));
    hybrid_describe_gap(finding, subject, access_name(subject, subject_name));
    hybrid_describe_gap(finding, other, access_name(other, other_name));
    finding_emit(finding);
}
