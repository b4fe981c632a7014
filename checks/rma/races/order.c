#include "checks/rma/races/order.h"

#include "base/hashing.h"
#include "report/rank.h"
#include "state/rma/order/shared_memory.h"
#include "state/rma/order/sync_objects.h"
#include "state/rma/order/unseen.h"
#include "state/transport/stack_dictionary.h"
#include "symbols/place.h"

/* A record's clock, raised to all that it may follow. */
struct widened_clock {
    const struct clock *original;
    struct clock *clocks[2]; /* without and with the assumption that targets poll; or NULL */
    UT_hash_handle hh;
};

static const struct clock *widen(const struct access_record *record, struct order *order,
                                 bool assumes_polling)
{
    struct widened_clock *widened;
    PEERS_FIND_OR_ADD(order->widened, original, record->clock, widened);
    assumes_polling |= (order->possible->unseen & UNSEEN_POLLING) != 0;
    struct clock **clock = &widened->clocks[assumes_polling];
    if (!*clock) {
        *clock = clock_retain(record->clock);
        possible_order_widen(order->possible, assumes_polling, clock);
    }
    return *clock;
}

void order_finish(struct order *order)
{
    HASH_FREE_EACH (widened, order->widened) {
        clock_release(widened->clocks[0]);
        clock_release(widened->clocks[1]);
    }
    if (order->possible->has_used_rounding)
        rank_note_limit(RULES(RULE_RMA_RACE), "the order among ranks",
                        "it was too irregular to be kept exactly, so some accesses were taken "
                        "as ordered that may not be");
}

static bool may_follow(const struct access_record *later, struct stamp stamp, struct order *order,
                       bool assumes_polling)
{
    if (stamp_precedes(stamp, later->clock) == PRECEDES)
        return true;
    enum precedence precedence = stamp_precedes(stamp, widen(later, order, assumes_polling));
    order->possible->has_used_rounding |= precedence == PRECEDES_IF_ROUNDED;
    return precedence != PRECEDES_NOT;
}

bool order_starts_before(const struct access_record *earlier, const struct access_record *later,
                         struct order *order)
{
    return may_follow(later, record_stamp(earlier, earlier->issued), order, false);
}

/* Whoever has read a flag knows that the write is there, even before the writer does. */
static bool may_have_seen(const struct access_record *write, const struct access_record *later,
                          struct order *order)
{
    bool is_load = later->source == SOURCE_PROGRAM && later->kind == RECORD_READ;
    return record_writes(write) && write->source == SOURCE_TARGET &&
           epoch_is_passive(write->epoch) && !is_load && order_starts_before(write, later, order) &&
           (write->kind == RECORD_ATOMIC || write->high - write->low <= FLAG_MAX_BYTES) &&
           sync_objects_may_have_been_seen(order->possible, widen(later, order, false),
                                           write->window, order->address);
}

/* Whether `earlier` may be complete before `later` starts. `order` is a struct order. */
static bool precedes(const struct access_record *earlier, const struct access_record *later,
                     void *order)
{
    /* This is exact even where clocks are rounded. */
    if (earlier->epoch == EPOCH_FENCE && later->epoch == EPOCH_FENCE &&
        earlier->window == later->window)
        return earlier->fence < later->fence;
    return may_follow(later, record_stamp(earlier, earlier->done), order, false) ||
           may_have_seen(earlier, later, order);
}

static bool may_precede_unseen(const struct access_record *earlier,
                               const struct access_record *later, void *context)
{
    struct order *order = context;
    if (precedes(earlier, later, context))
        return true;
    if (records_are_direct(earlier, later))
        return order->possible->unseen & UNSEEN_UNWATCHED_MEMORY ||
               may_follow(later, record_stamp(earlier, earlier->done), order, true);
    /* Only what its rank has completed, and not together with the others, can be handed over. */
    if (earlier->epoch == EPOCH_FENCE || earlier->done >= TIME_AT_TARGETS_WAIT)
        return false;
    bool is_same_fence_epoch = later->epoch == EPOCH_FENCE && earlier->window == later->window &&
                               earlier->fence == later->fence;
    if (!is_same_fence_epoch &&
        unseen_memory_may_order(order->possible->unseen, earlier->window->window))
        return true;
    return order->possible->unseen & UNSEEN_FLAGS &&
           may_follow(later, record_stamp(earlier, earlier->done), order, true);
}

bool order_find_unordered(struct series a, struct series b, struct order *order,
                          struct unordered *found)
{
    if (!series_find_unordered(a, b, precedes, order, &found->a, &found->b))
        return false;
    if (series_find_unordered(a, b, may_precede_unseen, order, &found->a, &found->b))
        found->unless = NULL;
    else if (records_are_direct(found->a, found->b) &&
             !(order->possible->unseen & UNSEEN_UNWATCHED_MEMORY))
        found->unless = "a plain variable in the window is a flag that orders them";
    else if (unseen_memory_may_order(order->possible->unseen, found->a->window->window))
        found->unless = "atomics or locks in memory that the ranks share order them";
    else
        found->unless = "a rank polls its window for a small put or accumulate that orders them";
    return true;
}

/* Of the innermost call in its object file. */
static uint64_t position_of(const struct stack *stack)
{
    return stack->depth > 0 ? place_of_frame(stack->frames[0]).offset : 0;
}

bool order_blames(const struct access_record *record, const struct access_record *other)
{
    if (record->source != other->source)
        return record->source > other->source;
    if (record->origin == other->origin)
        return other->issued < record->issued;
    if (record_has_bytes(record) && record_writes(record) != record_writes(other))
        return record_writes(other);
    const struct stack *own = record->stack, *others = other->stack;
    if (own && others && position_of(own) != position_of(others))
        return position_of(own) > position_of(others);
    if (own && others && stack_dictionary_id(own) != stack_dictionary_id(others))
        return stack_dictionary_id(own) > stack_dictionary_id(others);
    return record->origin > other->origin;
}
