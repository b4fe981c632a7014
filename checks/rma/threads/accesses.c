/* Turns one-sided calls, loops and accesses to files into entries of the threads' log. */
#include "checks/rma/races/races.h"
#include "checks/rma/threads/parts.h"
#include "state/lifecycle.h"
#include "state/memory/sharing.h"
#include "state/rma/target_range.h"

atomic_bool hybrid_has_begun;

static void add_target(const struct rma_access *access, struct thread_access *entry,
                       struct rma_target *target)
{
    struct target_range range;
    target_range_find(&range, access, target->window);
    if (!range.is_known)
        return;
    struct access_record *record = &entry->record;
    record->low = rma_target_base(target) + range.low;
    record->high = rma_target_base(target) + range.high;
    record_describe_target(record, access, range.count);
    bool ends_locally = record->kind == RECORD_READ || record->fetches;
    /* Which request a wait ends is not followed, so such an access counts as done at once. */
    entry->ended_by = !ends_locally                     ? STEP_COMPLETES
                      : call_is_blocking(&access->call) ? STEP_COMPLETES_LOCALLY
                                                        : 0;
    entry->space = rma_target_is_self(target) ? SPACE_OF_MEMORY : (uintptr_t)target;
    conflicts_check_epoch_of(entry);
    conflicts_add(entry);
    if (epoch_is_passive(record->epoch))
        across_ranks_add_access(entry, target, MAY_BE_EARLY | MAY_BE_LATE);
}

void accesses_add_one_sided(struct rma_access *access, uint64_t entered_at)
{
    struct call *call = &access->call;
    struct rma_window *rma = access->window->rma;
    if (!rma || (unsigned)access->target_rank >= (unsigned)access->window->size ||
        !access->target.type)
        return;
    bool is_shared[LENGTH_OF(call->buffers)];
    for (unsigned i = 0; i < call->buffer_count; i++)
        is_shared[i] =
            memory_is_shared((uintptr_t)call->buffers[i]->address, &(struct interval){0});

    lock_acquire(&order_lock);
    const struct thread_access model = {
        .record = {.stack = call_stack(call),
                   .window = rma,
                   .issued = entered_at,
                   .done = entered_at + 1,
                   .fence = rma->fence_count,
                   .origin = lifecycle.world_rank,
                   .function = (uint16_t)(call->function - functions),
                   .epoch = rma_window_epoch(rma, access->target_rank)},
        .moment = moment_of_call(),
        .window = rma,
        .rank = access->target_rank,
        .first_step = window_step_count};
    struct thread_access entry = model;
    struct rma_target *target = rma_target(rma, access->target_rank);
    if (target)
        add_target(access, &entry, target);
    for (unsigned i = 0; i < call->buffer_count; i++) {
        const struct buffer *buffer = call->buffers[i];
        entry = model;
        entry.is_private = !is_shared[i];
        entry.ended_by = call_is_blocking(call) ? STEP_COMPLETES_LOCALLY : 0;
        if (buffer->type && record_describe_buffer(&entry.record, buffer_region(buffer, 0),
                                                   buffer->access & ACCESS_WRITE))
            conflicts_add(&entry);
    }
    lock_release(&order_lock);
    probes_watch_new_buffer();
}

static struct thread_access access_of_loop(const struct access_record *record,
                                           const struct moment *moment)
{
    struct thread_access access = {.record = *record, .moment = *moment};
    access.record.clock = NULL;
    access.moment.call.stack = access.moment.call.trail.stack = record->stack;
    return access;
}

void hybrid_note_loop(const struct access_record *record, const struct moment *moment)
{
    struct thread_access access = access_of_loop(record, moment);
    POKE(hybrid_has_begun, true);
    conflicts_add(&access);
}

void hybrid_note_window_loop(struct access_record *record, struct rma_target *owner,
                             const struct moment *moment)
{
    struct thread_access access = access_of_loop(record, moment);
    across_ranks_add_access(&access, owner, MAY_BE_EARLY | MAY_BE_LATE);
    record->gap = across_ranks_gap_of_now(moment);
}

void hybrid_note_file_access(const struct file_access *made)
{
    if (!this_thread->noted_call || made->is_atomic || made->shared_turn)
        return;
    struct file_access located = *made;
    file_access_retain(&located);
    if (file_access_locate(&located)) {
        struct thread_access access = {.record = located.record,
                                       .moment = moment_of_call(),
                                       .space = made->handle | 1,
                                       .checksum = made->checksum,
                                       .is_to_file = true};
        access.record.clock = NULL;
        conflicts_add(&access);
    }
    file_access_release(&located);
}
