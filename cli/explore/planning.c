#include "cli/explore/planning.h"

/* Where the match that starts at `first` ends. */
static const struct participant *end_of_match(const struct execution *execution,
                                              const struct participant *first)
{
    const struct participant *end = first;
    while (end < execution->participants.items + execution->participants.count &&
           end->match == first->match)
        end++;
    return end;
}

/* How many parts of a match lie past the cut of their rank. */
static int count_late(const struct participant *first, const struct participant *end,
                      const struct plan_item *cuts)
{
    int count = 0;
    for (const struct participant *part = first; part < end; part++)
        count += part->acts_at >= cuts[part->rank].number;
    return count;
}

/* Whatever waits for something that lies past a cut must lie past a cut too. The exception is the
 * changed rank, which must get to its change. Returns whether a cut has moved. */
static bool spread(const struct execution *execution, replay_plan *plan, struct plan_item change,
                   bool frees_steps)
{
    bool has_moved = false;
    for (const struct participant *first = execution->participants.items, *end;
         first && (end = end_of_match(execution, first)) > first; first = end) {
        int late = count_late(first, end, plan->items);
        for (const struct participant *part = first; late && part < end; part++) {
            uint64_t *cut = &plan->items[part->rank].number;
            if (late == (part->acts_at >= *cut))
                continue; /* it is the only one */
            if (part->waits_at < *cut && part->rank != change.rank) {
                *cut = part->waits_at;
                has_moved = true;
            }
            if (frees_steps && part->step && part->started_at < *cut)
                MUST_PUSH(plan, (struct plan_item){PLAN_FREE, change.job, part->rank,
                                                   .number = part->step});
        }
    }
    return has_moved;
}

replay_plan plan_around(const struct execution *execution, struct plan_item change,
                        uint64_t position)
{
    replay_plan plan = {0};
    exit_if_null(VECTOR_RESERVE(&plan, execution->ranks.count + 1) ? plan.items : NULL);
    for (int rank = 0; rank < (int)execution->ranks.count; rank++)
        MUST_PUSH(&plan,
                  (struct plan_item){PLAN_CUT, change.job, rank,
                                     .number = rank == change.rank ? position + 1 : NO_POSITION});
    while (spread(execution, &plan, change, false))
        continue;
    spread(execution, &plan, change, true);
    MUST_PUSH(&plan, change);
    return plan;
}
