#include "state/rma/records/pending.h"

#include "state/rma/order/sync_objects.h"

enum { REPEAT_DEPTH = 4 };

/* Element-by-element loops become one record. */
static bool extend(struct access_record *last, const struct access_record *record)
{
    struct access_record moved = *record;
    moved.low = last->low;
    moved.high = last->high;
    moved.count = last->count;
    if (last->high != record->low || (record->type && !record->type->is_dense) ||
        !records_are_alike(last, &moved))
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

static NOINLINE bool join(struct rma_target *target, const struct access_record *record)
{
    record_list *pending = &target->pending;
    for (uint32_t depth = 1;
         depth <= REPEAT_DEPTH && depth + target->first_joinable <= pending->count; depth++) {
        struct access_record *known = &pending->items[pending->count - depth];
        if (known->clock == record->clock &&
            (is_repeat(known, record) || (depth == 1 && extend(known, record))))
            return true;
    }
    return false;
}

void pending_add(struct rma_target *target, const struct access_record *record, bool may_join)
{
    if (may_join && target->pending.count > 0 && join(target, record)) {
        record_release(record);
        return;
    }
    if (!VECTOR_PUSH(&target->pending, *record)) {
        record_release(record);
        rma_note_out_of_memory();
        return;
    }

    target->window->pending_count++;
    if (!may_join)
        target->first_joinable = target->pending.count;
}

static void finish(struct rma_target *target, struct access_record *record, uint64_t now)
{
    if (record->done != TIME_NEVER)
        return;
    record->done = now;
    target->done_count++;
    if (!epoch_is_passive(record->epoch) || record->source != SOURCE_TARGET)
        return;
    int64_t base = rma_target_base(target);
    if (record->fetches)
        sync_objects_value_seen(target->window, target->rank, record->low - base,
                                record->high - base);
    if ((record->fetches || record->kind == RECORD_READ) &&
        record->high - record->low <= FLAG_MAX_BYTES)
        sync_objects_flag_read(target->window, target->rank);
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

void pending_complete_call(struct rma_target *target, uint64_t issued, uint32_t hint)
{
    record_list *pending = &target->pending;
    bool is_at_hint = hint < pending->count && pending->items[hint].issued == issued;
    uint64_t now = order_event(&order_process);
    for (uint32_t i = is_at_hint ? hint : 0; i < pending->count; i++) {
        struct access_record *record = &pending->items[i];
        if (record->issued != issued && is_at_hint)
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
static void pending_shrink(struct rma_target *target, uint32_t count)
{
    target->window->pending_count -= target->pending.count - count;
    target->pending.count = target->first_joinable = count;
    target->locally_complete = target->done_count = 0;
    if (count == 0)
        records_truncate(&target->pending, 0);
}

/* A buffer is an access to this rank's own window. */
static void keep(struct rma_target *target, const struct access_record *record)
{
    rma_history_add(record->source == SOURCE_BUFFER ? rma_window_self(record->window) : target,
                    record);
}

void pending_retire(struct rma_target *target)
{
    uint32_t left = 0;
    for (uint32_t i = 0; i < target->pending.count; i++) {
        const struct access_record *record = &target->pending.items[i];
        if (record->done == TIME_NEVER)
            target->pending.items[left++] = *record;
        else
            keep(target, record);
    }
    pending_shrink(target, left);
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
    for (struct rma_window *rma = rma_windows; rma; rma = rma->next) {
        for (struct rma_target *target = rma->busy_targets; target; target = target->next_busy) {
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
}
