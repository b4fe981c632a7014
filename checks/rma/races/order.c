#include "checks/rma/races/order.h"

#include "state/rma/order/signals.h"
#include "state/rma/order/unseen.h"
#include "state/rma/records/sites.h"

#include <stdlib.h>
#include <string.h>

static const uint64_t *widened_view(const struct access_record *record, const struct order *order)
{
    if (!record->view->is_widened) {
        record->view->is_widened = true;
        handoffs_widen(order->handoffs, order->handoffs->unseen & UNSEEN_POLLING,
                       record->view->ticks);
    }
    return record->view->ticks;
}

/* Whoever has read a flag knows that its write has landed, even before the writer does. */
static bool may_have_seen(const struct access_record *write, const struct access_record *later,
                          const struct order *order)
{
    bool is_load = later->source == SOURCE_PROGRAM && later->kind == RECORD_READ;
    return record_writes(write) && write->source == SOURCE_TARGET &&
           epoch_is_passive(write->epoch) && !is_load && order_starts_before(write, later) &&
           (write->kind == RECORD_ATOMIC || write->high - write->low <= FLAG_MAX_BYTES) &&
           signal_may_have_been_seen(order->handoffs, later->view->ticks, write->window,
                                     order->address);
}

/* May `earlier` be complete before `later` starts? `order` is a struct order. */
static bool precedes(const struct access_record *earlier, const struct access_record *later,
                     void *order)
{
    /* This is exact even where ranks share a slot of the clock. */
    if (earlier->epoch == EPOCH_FENCE && later->epoch == EPOCH_FENCE &&
        earlier->window == later->window)
        return earlier->fence < later->fence;
    return earlier->done <= widened_view(later, order)[ticks_slot(earlier->origin)] ||
           may_have_seen(earlier, later, order);
}

/* As if every small write were polled by its target. NULL if memory ran out. */
static const uint64_t *widest_view(const struct access_record *record, const struct order *order)
{
    struct view *view = record->view;
    size_t size = order->handoffs->slot_count * sizeof *view->ticks;
    if (!view->widest && (view->widest = malloc(size)))
        handoffs_widen(order->handoffs, true, memcpy(view->widest, view->ticks, size));
    return view->widest;
}

static bool may_precede_unseen(const struct access_record *earlier,
                               const struct access_record *later, void *context)
{
    const struct order *order = context;
    if (precedes(earlier, later, context))
        return true;
    /* Only what its rank has completed, and not together with the others, can be handed over. */
    if (earlier->epoch == EPOCH_FENCE || earlier->done >= TICK_AT_TARGETS_WAIT)
        return false;
    bool is_same_fence_epoch = later->epoch == EPOCH_FENCE && earlier->window == later->window &&
                               earlier->fence == later->fence;
    if (!is_same_fence_epoch &&
        unseen_memory_may_order(order->handoffs->unseen, earlier->window->window))
        return true;
    if (!(order->handoffs->unseen & UNSEEN_FLAGS))
        return false;
    const uint64_t *view = widest_view(later, order);
    return !view || earlier->done <= view[ticks_slot(earlier->origin)];
}

bool order_find_unordered(struct series a, struct series b, struct order *order,
                          struct unordered *found)
{
    if (!series_find_unordered(a, b, precedes, order, &found->a, &found->b))
        return false;
    if (series_find_unordered(a, b, may_precede_unseen, order, &found->a, &found->b))
        found->unless = NULL;
    else if (unseen_memory_may_order(order->handoffs->unseen, found->a->window->window))
        found->unless = "atomics or locks in memory that the ranks share order them";
    else
        found->unless = "a rank polls its window for a small put or accumulate that orders them";
    return true;
}

bool order_starts_before(const struct access_record *earlier, const struct access_record *later)
{
    if (earlier->origin == later->origin)
        return earlier->issued < later->issued;
    return earlier->issued <= later->view->ticks[ticks_slot(earlier->origin)];
}

bool order_blames(const struct access_record *record, const struct access_record *other)
{
    if (record->source != other->source)
        return record->source > other->source;
    if (record->origin == other->origin)
        return order_starts_before(other, record);
    if (record_has_bytes(record) && record_writes(record) != record_writes(other))
        return record_writes(other);
    const struct access_site *own = access_site_of(record->stack),
                             *others = access_site_of(other->stack);
    if (own && others && own->position != others->position)
        return own->position > others->position;
    if (own && others && own->name != others->name)
        return own->name > others->name;
    return record->origin > other->origin;
}
