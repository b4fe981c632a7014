/* Carries clocks with messages and collectives. A family of checks that builds on the order takes
 * its own steps here, just before a clock leaves and just after one has arrived. */
#include "interpose/order/piggyback.h"

#include "interpose/windows/order_steps.h"
#include "state/files/contacts.h"
#include "state/lifecycle.h"
#include "state/messages/history.h"
#include "state/order/calls.h"
#include "state/transport/piggyback.h"

static atomic_bool has_started;

static void load(struct call *call, struct byte_buffer *into)
{
    bool has_windows = rma_follows_order;
    if (has_windows)
        rma_announce_locks();
    lock_acquire(&order_lock);
    bool has_everyone = has_windows && rma_before_clock_leaves(call, into);
    if (contacts_are_noted())
        contacts_note_leaving(call);
    order_write_call(into, call, has_everyone);
    if (has_windows)
        rma_after_clock_left(call);
    lock_release(&order_lock);
}

/* Ranks that have never needed a clock do this too, and the next. */
static void merge(struct byte_buffer *into, const void *bytes, size_t size)
{
    static struct byte_buffer merged;
    lock_acquire(&order_lock);
    merged.size = 0;
    rma_merge_summaries(&merged, into, bytes, size);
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

static void unload(struct call *call, const MPI_Status *status, const void *bytes, size_t size)
{
    if (!has_started)
        return;
    bool has_windows = rma_follows_order, takes_order = call_takes_order(call);
    lock_acquire(&order_lock);
    if (has_windows)
        rma_before_clock_arrives(call, bytes, size);
    order_read(&order_process, bytes, size, takes_order);
    order_process.now += takes_order;
    if (has_windows)
        rma_after_clock_arrived(call, status, takes_order, bytes != NULL);
    if (contacts_are_noted() && takes_order)
        contacts_note_arrived(call, status, bytes != NULL);
    bool ends_watch = contacts_are_noted() && contacts_end_watch();
    lock_release(&order_lock);
    if (ends_watch)
        clock_piggyback_stop(contacts_group_of_self());
}

static const struct piggyback piggyback = {.load = load,
                                           .merge = merge,
                                           .merge_in_place = rma_merge_in_place,
                                           .expand = expand,
                                           .preview = rma_preview_summary,
                                           .unload = unload,
                                           .goes_with_probes = true};

__attribute__((constructor)) static void define(void)
{
    piggyback_define(PIGGYBACK_CLOCK, &piggyback);
}

void clock_piggyback_start(struct peer_group *peers)
{
    lock_acquire(&order_lock);
    order_process.id = lifecycle.world_rank;
    lock_release(&order_lock);
    has_started = true;
    piggyback_enable(PIGGYBACK_CLOCK, &piggyback, peers);
}

void clock_piggyback_stop(struct peer_group *peers)
{
    history_note_unseen();
    piggyback_disable(PIGGYBACK_CLOCK, peers);
}
