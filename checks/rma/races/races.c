#include "checks/rma/races/races.h"

#include "base/macros.h"
#include "checks/rma/races/conflicts.h"
#include "checks/rma/races/race_report.h"
#include "report/rank.h"
#include "report/rule.h"
#include "state/rma/records/sweep.h"

struct race_search {
    struct sweep sweep;
    int target; /* a rank of the records' window */
    struct order *order;
};

static void search(struct race_search *races, struct access_record *records, uint32_t count)
{
    if (!sweep_run(&races->sweep, records, count))
        rank_note_limit(RULES(RULE_RMA_RACE), "rma-race",
                        "too many accesses overlapped to compare them all");
}

static bool completes_before(const struct access_record *earlier, const struct access_record *later,
                             void *conflict)
{
    if (earlier->done <= later->issued)
        return true;
    return *(enum conflict *)conflict == CONFLICT_ORDERING && earlier->issued < later->issued &&
           !conflict_may_swap(earlier, later);
}

static void visit_own(struct sweep *sweep, struct series a, struct series b)
{
    struct race_search *races = CONTAINER_OF(sweep, struct race_search, sweep);
    struct race race = {.target = races->target};
    /* A buffer's addresses mean nothing at another target; races_check_local_access has them. */
    if (a.first->source != SOURCE_TARGET || b.first->source != SOURCE_TARGET)
        return;
    race.conflict = conflict_between(a.first, b.first, &race.address);
    if (race.conflict != CONFLICT_NONE &&
        series_find_unordered(a, b, completes_before, &race.conflict, &race.a, &race.b))
        race_report(&race);
}

void races_check_pending(struct rma_target *target)
{
    struct records *pending = &target->pending;
    if (pending->count < 2 || !rule_enabled(RULE_RMA_RACE))
        return;
    struct race_search races = {.sweep = {conflict_class, visit_own}, .target = target->rank};
    search(&races, pending->items, sweep_sort(pending->items, pending->count));
}

void races_check_local_access(const struct access_record *local, const struct rma_target *owner)
{
    enum { LOOKS = 256 }; /* the latest ones, so that the cost stays linear */
    const struct records *pending = &owner->pending;
    for (uint32_t i = pending->count > LOOKS ? pending->count - LOOKS : 0; i < pending->count;
         i++) {
        struct race race = {local, &pending->items[i], .target = owner->rank};
        if (race.b->source != SOURCE_TARGET || race.b->done != TICK_NEVER ||
            race.b->issued >= local->issued)
            continue;
        race.conflict = conflict_between(race.a, race.b, &race.address);
        if (race.conflict != CONFLICT_NONE)
            race_report(&race);
    }
}

static void visit_arrived(struct sweep *sweep, struct series a, struct series b)
{
    struct race_search *races = CONTAINER_OF(sweep, struct race_search, sweep);
    struct race race = {.target = a.first->window->window->rank};
    if (a.first->origin == b.first->origin)
        return;
    race.conflict = conflict_between(a.first, b.first, &race.address);
    races->order->address = race.address;
    struct unordered found;
    if (race.conflict == CONFLICT_NONE || !order_find_unordered(a, b, races->order, &found))
        return;
    race.a = found.a;
    race.b = found.b;
    race.unless = found.unless;
    race_report(&race);
}

void races_check_arrived(struct access_record *records, uint32_t count, struct order *order)
{
    uint32_t same = 1;
    while (same < count && records[same].origin == records[0].origin)
        same++;
    struct race_search races = {.sweep = {conflict_class, visit_arrived}, .order = order};
    if (same < count)
        search(&races, records, count);
}
