#include "state/rma/records/pending.h"

#include "state/rma/order/sync_objects.h"

#include <sys/param.h>

enum { REPEAT_DEPTH = 4, PREFETCH_DISTANCE = 8 };

/* Element-by-element loops become one record. */
static bool extend(struct access_record *last, const struct access_record *record)
{
    if (last->high != record->low)
        return false;
    struct access_record moved = *record;
    moved.low = last->low;
    moved.high = last->high;
    moved.count = last->count;
    if ((record->type && !record->type->is_dense) || !records_are_alike(last, &moved))
        return false;
    last->high = record->high;
    last->count += record->count;
    return true;
}

/* Accesses that cannot conflict with themselves need no second record. */
static bool is_repeat(const struct access_record *known, const struct access_record *record)
{
    bool is_harmless = record->kind == RECORD_READ ||
                       (record->kind == RECORD_ATOMIC && record->op != ATOMIC_REPLACE);
    return is_harmless && records_are_alike(known, record);
}

static NOINLINE bool join_known(struct access_record *known, const struct access_record *record)
{
    return known->clock == record->clock &&
           (is_repeat(known, record) || (known + 1 == record && extend(known, record)));
}

/* `record` lies just behind the target's pending ones. */
static inline bool join(struct rma_target *target, struct access_record *record)
{
    size_t joinable = target->pending.count - target->first_joinable;
    const struct access_record *last = record - MIN(joinable, REPEAT_DEPTH);
    for (struct access_record *known = record; known > last;) {
        known--;
        if ((known->low == record->low || known->high == record->low) && join_known(known, record))
            return true;
    }
    return false;
}

void pending_add_next(struct rma_target *target, bool may_join)
{
    struct access_record *record = &target->pending.items[target->pending.count];
    if (target->pending.count > 0) {
        if (may_join && join(target, record)) {
            record_release(record);
            return;
        }
        target->is_shuffled |= record[-1].issued > record->issued;
    }
    target->pending.count++;
    rma_target_activate(target);
    target->window->pending_count++;
    rma_window_update_backlog(target->window);
    if (!may_join)
        target->first_joinable = target->pending.count;
}

static NOINLINE void note_value_read(const struct rma_target *target,
                                     const struct access_record *record)
{
    int64_t base = rma_target_base(target);
    if (record->fetches)
        sync_objects_value_seen(target->window, target->rank, record->low - base,
                                record->high - base);
    if (record->high - record->low <= FLAG_MAX_BYTES)
        sync_objects_flag_read(target->window, target->rank);
}

static inline void finish(struct rma_target *target, struct access_record *record, uint64_t now)
{
    if (record->done != TIME_NEVER)
        return;
    record->done = now;
    target->done_count++;
    if ((record->kind == RECORD_READ || record->fetches) && epoch_is_passive(record->epoch) &&
        record->source == SOURCE_TARGET)
        note_value_read(target, record);
}

static bool ends_locally(const struct access_record *record)
{
    return record->kind == RECORD_READ || record->fetches || record->source == SOURCE_BUFFER;
}

void pending_complete_locally(struct rma_target *target, uint64_t now)
{
    record_list *pending = &target->pending;
    for (uint32_t i = target->locally_complete; i < pending->count; i++)
        if (ends_locally(&pending->items[i]))
            finish(target, &pending->items[i], now);
    target->first_joinable = target->locally_complete = pending->count;
}

/* The index of the first record that was not issued earlier. */
static uint32_t first_issued_at(const record_list *records, uint64_t issued)
{
    uint32_t low = 0, high = records->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (records->items[middle].issued < issued)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void pending_complete_call(struct rma_target *target, uint64_t issued, uint32_t hint)
{
    record_list *pending = &target->pending;
    bool is_at_hint = hint < pending->count && pending->items[hint].issued == issued;
    uint32_t first = !target->is_shuffled ? first_issued_at(pending, issued)
                     : is_at_hint         ? hint
                                          : 0;
    uint64_t now = order_event(&order_process);
    for (uint32_t i = first; i < pending->count; i++) {
        struct access_record *record = &pending->items[i];
        if (record->issued != issued && (is_at_hint || !target->is_shuffled))
            break;
        if (record->issued == issued && ends_locally(record))
            finish(target, record, now);
    }
}

void pending_complete(struct rma_target *target, uint64_t now)
{
    for (uint32_t i = 0; i < target->pending.count; i++)
        finish(target, &target->pending.items[i], now);
}

/* After some records were taken out, and `count` that are not done remain. */
static inline void pending_shrink(struct rma_target *target, uint32_t count)
{
    target->window->pending_count -= target->pending.count - count;
    target->pending.count = target->first_joinable = count;
    target->locally_complete = target->done_count = 0;
    rma_window_update_backlog(target->window);
    if (count == 0)
        target->is_shuffled = false;
}

/* A buffer is an access to this rank's own window. */
static void keep(struct rma_target *target, const struct access_record *record)
{
    rma_history_add(record->source == SOURCE_BUFFER ? rma_window_self(record->window) : target,
                    record);
}

static int compare_issued(const void *left, const void *right)
{
    const struct access_record *a = left, *b = right;
    return (a->issued > b->issued) - (a->issued < b->issued);
}

void pending_retire(struct rma_target *target)
{
    uint32_t left = 0;
    for (uint32_t i = 0; i < target->pending.count; i++) {
        const struct access_record *record = &target->pending.items[i];
        if (i + PREFETCH_DISTANCE < target->pending.count)
            rma_history_expect(target, record + PREFETCH_DISTANCE);
        if (record->done == TIME_NEVER)
            target->pending.items[left++] = *record;
        else
            keep(target, record);
    }
    pending_shrink(target, left);
    if (target->is_shuffled)
        qsort(target->pending.items, left, sizeof *target->pending.items, compare_issued);
    target->is_shuffled = false;
}

void pending_retire_alone(struct rma_target *target, uint64_t now)
{
    struct access_record *record = &target->pending.items[0];
    if (record->clock) {
        finish(target, record, now);
        keep(target, record);
    } else {
        record_release(record);
    }
    pending_shrink(target, 0);
}

void pending_forget_window(const struct rma_window *gone)
{
    for (struct rma_target *target = rma_active_targets; target; target = target->next_active) {
        uint32_t left = 0, done = 0;
        for (uint32_t i = 0; i < target->pending.count; i++) {
            const struct access_record *record = &target->pending.items[i];
            if (record->window == gone) {
                record_release(record);
            } else {
                done += record->done != TIME_NEVER;
                target->pending.items[left++] = *record;
            }
        }
        pending_shrink(target, left);
        target->done_count = done;
    }
}
