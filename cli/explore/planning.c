#include "cli/explore/planning.h"

/* Where the meeting that starts at `first` ends. */
static const struct contact *end_of_meeting(const struct course *course,
                                            const struct contact *first)
{
    const struct contact *end = first;
    while (end < course->contacts.items + course->contacts.count && end->meeting == first->meeting)
        end++;
    return end;
}

/* How many parts of a meeting lie past the cut of their rank. */
static int count_late(const struct contact *first, const struct contact *end,
                      const struct plan_item *cuts)
{
    int count = 0;
    for (const struct contact *part = first; part < end; part++)
        count += part->acts_at >= cuts[part->rank].number;
    return count;
}

/* Whatever waits for something that lies past a cut must lie past a cut too. The exception is the
 * changed rank, which must get to its change. Returns whether a cut has moved. */
static bool spread(const struct course *course, replay_plan *plan, struct plan_item change,
                   bool frees_steps)
{
    bool has_moved = false;
    for (const struct contact *first = course->contacts.items, *end;
         first && (end = end_of_meeting(course, first)) > first; first = end) {
        int late = count_late(first, end, plan->items);
        for (const struct contact *part = first; late && part < end; part++) {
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

replay_plan plan_around(const struct course *course, struct plan_item change, uint64_t position)
{
    replay_plan plan = {0};
    exit_if_null(VECTOR_RESERVE(&plan, course->ranks.count + 1) ? plan.items : NULL);
    for (int rank = 0; rank < (int)course->ranks.count; rank++)
        MUST_PUSH(&plan,
                  (struct plan_item){PLAN_CUT, change.job, rank,
                                     .number = rank == change.rank ? position + 1 : NO_POSITION});
    while (spread(course, &plan, change, false))
        continue;
    spread(course, &plan, change, true);
    MUST_PUSH(&plan, change);
    return plan;
}
