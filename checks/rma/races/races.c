#include "checks/rma/races/races.h"

#include "report/rank.h"
#include "state/rma/records/pending.h"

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
    /* A buffer's addresses mean nothing at another target; races_note_local_access has them. */
    if (a.first->source != SOURCE_TARGET || b.first->source != SOURCE_TARGET)
        return;
    race.conflict = conflict_between(a.first, b.first, &race.address);
    if (race.conflict != CONFLICT_NONE &&
        series_find_unordered(a, b, completes_before, &race.conflict, &race.pair.a, &race.pair.b))
        race_report(&race);
}

void races_check_and_retire(struct rma_target *target)
{
    record_list *pending = &target->pending;
    struct race_search races = {.sweep = {conflict_class, visit_own}, .target = target->rank};
    if (pending->count > 1 && rule_enabled(RULE_RMA_RACE) &&
        sweep_is_needed(&races.sweep, pending->items, pending->count)) {
        target->is_shuffled = true;
        search(&races, pending->items, sweep_sort(pending->items, pending->count));
    }
    pending_retire(target);
}

void races_note_local_access(struct access_record *local, const struct rma_target *owner)
{
    struct rma_window *rma = local->window;
    enum epoch epoch = rma_window_epoch(rma, owner->rank);
    local->epoch = epoch_is_passive(epoch) ? epoch : EPOCH_NONE;
    local->fence = rma->fence_count;
    if (local->kind == RECORD_WRITE && rma_target_is_self(owner))
        rma->stored_at = local->stack;

    enum { LOOKS = 256 }; /* the latest ones, so that the cost stays linear */
    const record_list *pending = &owner->pending;
    for (uint32_t i = pending->count > LOOKS ? pending->count - LOOKS : 0; i < pending->count;
         i++) {
        const struct access_record *other = &pending->items[i];
        if (other->source != SOURCE_TARGET || other->done != TIME_NEVER ||
            other->issued >= local->issued)
            continue;
        struct race race = {{local, other, NULL}, .target = owner->rank};
        race.conflict = conflict_between(local, other, &race.address);
        if (race.conflict != CONFLICT_NONE)
            race_report(&race);
    }
}

static void visit_arrived(struct sweep *sweep, struct series a, struct series b)
{
    struct race_search *races = CONTAINER_OF(sweep, struct race_search, sweep);
    struct race race = {.target = a.first->window->window->rank, .order = races->order};
    if (a.first->origin == b.first->origin)
        return;
    race.conflict = conflict_between(a.first, b.first, &race.address);
    races->order->address = race.address;
    if (race.conflict != CONFLICT_NONE && order_find_unordered(a, b, races->order, &race.pair) &&
        !(race.pair.a->is_carried && race.pair.b->is_carried))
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
