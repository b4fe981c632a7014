/* Carries clocks with messages and collectives while a window exists, and takes the one-sided steps
 * that belong just before a clock leaves and just after one has arrived. */
#include "state/transport/piggyback.h"
#include "checks/rma/checks.h"
#include "checks/rma/races/races.h"
#include "interpose/windows/steps.h"
#include "state/lifecycle.h"
#include "state/rma/order/sync_objects.h"
#include "state/rma/remote_locks.h"
#include "state/thread.h"

enum { TAG_SUMMARY };

static atomic_bool has_started;

static const struct sync_summary *find_summary(const void *bytes, size_t size)
{
    const struct chunk *chunk = chunk_find(bytes, size, TAG_SUMMARY);
    return chunk ? (const void *)chunk->bytes : NULL;
}

static void load(struct call *call, struct byte_buffer *into)
{
    remote_locks_announce();
    step_begin();
    local_buffers_sent(call);
    bool has_everyone = false;
    if (call_is_message(call)) {
        /* A message shows that something happened under a lock, but is no news to its receiver. */
        order_process.now++;
    } else {
        collective_sync.entered_at = order_event(&order_process);
        has_everyone =
            sync_summary_write(chunk_add(into, TAG_SUMMARY, sizeof(struct sync_summary)), call);
    }
    order_write_call(into, call, has_everyone);
    if (call_gives_order(call))
        sync_objects_sent(call);
    step_end();
}

/* Ranks that have never had a window do this too, and the next. */
static void merge(struct byte_buffer *into, const void *bytes, size_t size)
{
    static struct byte_buffer merged;
    struct sync_summary summary = *find_summary(into->bytes, into->size);
    sync_summary_merge(&summary, find_summary(bytes, size));
    lock_acquire(&order_lock);
    merged.size = 0;
    chunk_append(&merged, TAG_SUMMARY, &summary, sizeof summary);
    order_merge(&merged, into->bytes, into->size, bytes, size);
    byte_buffer_swap(into, &merged);
    lock_release(&order_lock);
}

static void expand(int sender, const void *bytes, size_t size, struct byte_buffer *into)
{
    lock_acquire(&order_lock);
    order_expand(sender, bytes, size, into);
    lock_release(&order_lock);
}

static void preview(struct call *call, const void *bytes, size_t size)
{
    if (has_started)
        assertions_check_fence(call, find_summary(bytes, size));
}

static void unload(struct call *call, const MPI_Status *status, const void *bytes, size_t size)
{
    if (!has_started)
        return;
    const struct sync_summary *summary = find_summary(bytes, size);
    if (summary && call_is_blocking(call)) {
        collective_sync.call_number = call->thread->call_count;
        collective_sync.summary = *summary;
    }
    bool takes_order = call_takes_order(call);
    step_begin();
    order_read(order_self(), bytes, size, takes_order);
    if (takes_order) {
        order_process.now++;
        has_heard_from_others = true;
        sync_objects_received(call, status ? status->MPI_SOURCE : -1, bytes != NULL);
        local_buffers_received(call, status);
    }
    if (call_is_message(call))
        possible_release_by_message(
            sync_object_of(0, SYNC_OBJECT_RECEIVED, lifecycle.world_rank, 0));
    step_end();
}

static const struct piggyback piggyback = {.load = load,
                                           .merge = merge,
                                           .expand = expand,
                                           .preview = preview,
                                           .unload = unload,
                                           .goes_with_probes = true};

__attribute__((constructor)) static void define(void)
{
    piggyback_define(PIGGYBACK_CLOCK, &piggyback);
}

void clock_piggyback_start(struct peer_group *peers)
{
    lock_acquire(&order_lock);
    order_process.id = actor_of(lifecycle.world_rank, 0);
    lock_release(&order_lock);
    has_started = true;
    piggyback_enable(PIGGYBACK_CLOCK, &piggyback, peers);
}

void clock_piggyback_note_partition(const struct call *call, bool has_arrived)
{
    if (!has_started)
        return;
    step_begin();
    order_process.now++;
    sync_objects_partition(call, has_arrived);
    step_end();
}
