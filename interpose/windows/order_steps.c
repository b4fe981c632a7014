#include "interpose/windows/order_steps.h"

#include "checks/rma/checks.h"
#include "checks/rma/races/races.h"
#include "interpose/windows/steps.h"
#include "state/lifecycle.h"
#include "state/rma/order/sync_objects.h"
#include "state/rma/remote_locks.h"
#include "state/thread.h"

enum { TAG_SUMMARY };

atomic_bool rma_follows_order;

static const struct sync_summary *find_summary(const void *bytes, size_t size)
{
    const struct chunk *chunk = chunk_find(bytes, size, TAG_SUMMARY);
    return chunk ? (const void *)chunk->bytes : NULL;
}

void rma_announce_locks(void)
{
    remote_locks_announce();
}

bool rma_before_clock_leaves(struct call *call, struct byte_buffer *into)
{
    loads_stores_collect();
    local_buffers_sent(call);
    if (call_is_message(call)) {
        /* A message shows that something happened under a lock, but is no news to its receiver. */
        order_process.now++;
        return false;
    }
    collective_sync.entered_at = order_event(&order_process);
    return sync_summary_write(chunk_add(into, TAG_SUMMARY, sizeof(struct sync_summary)), call);
}

void rma_after_clock_left(const struct call *call)
{
    if (call_gives_order(call))
        sync_objects_sent(call);
}

void rma_before_clock_arrives(const struct call *call, const void *bytes, size_t size)
{
    const struct sync_summary *summary = find_summary(bytes, size);
    if (summary && call_is_blocking(call)) {
        collective_sync.call_number = call->thread->call_count;
        collective_sync.summary = *summary;
    }
    loads_stores_collect();
}

void rma_after_clock_arrived(struct call *call, const MPI_Status *status, bool takes_order,
                             bool has_clock)
{
    if (takes_order) {
        has_heard_from_others = true;
        sync_objects_received(call, status ? status->MPI_SOURCE : -1, has_clock);
        local_buffers_received(call, status);
    }
    if (call_is_message(call))
        possible_release_by_message(
            sync_object_of(0, SYNC_OBJECT_RECEIVED, lifecycle.world_rank, 0));
}

void rma_merge_summaries(struct byte_buffer *into, const struct byte_buffer *first,
                         const void *second, size_t second_size)
{
    const struct sync_summary *ours = find_summary(first->bytes, first->size);
    const struct sync_summary *theirs = find_summary(second, second_size);
    if (!ours && !theirs)
        return;
    struct sync_summary *merged = chunk_add(into, TAG_SUMMARY, sizeof *merged);
    *merged = ours ? *ours : *theirs;
    if (ours && theirs)
        sync_summary_merge(merged, theirs);
}

bool rma_merge_in_place(void *into, const void *other, size_t size)
{
    struct chunk *ours = into;
    const struct chunk *theirs = other;
    size_t length = chunk_length(sizeof(struct sync_summary));
    if (size <= length || ours->tag != TAG_SUMMARY || theirs->tag != TAG_SUMMARY ||
        !order_merge_in_place((char *)into + length, (const char *)other + length, size - length))
        return false;
    sync_summary_merge((void *)ours->bytes, (const void *)theirs->bytes);
    return true;
}

void rma_preview_summary(struct call *call, const void *bytes, size_t size)
{
    const struct sync_summary *summary = rma_follows_order ? find_summary(bytes, size) : NULL;
    if (summary)
        assertions_check_fence(call, summary);
}

void rma_note_partition(const struct call *call, bool has_arrived)
{
    if (!rma_follows_order)
        return;
    step_begin();
    order_process.now++;
    sync_objects_partition(call, has_arrived);
    step_end();
}
