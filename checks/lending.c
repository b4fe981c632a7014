#include "checks/lending.h"

#include "base/macros.h"
#include "checks/memory/memory.h"
#include "checks/overlap/overlap.h"
#include "checks/rma/rma.h"
#include "checks/valgrind/valgrind.h"
#include "state/lifecycle.h"

/* An in-place operation owns its buffer once, for reading and writing. */
static enum access access_while_pending(const struct call *call, const struct buffer *buffer)
{
    const struct buffer *send = call->buffers[0], *last = call->buffers[call->buffer_count - 1];
    if (LIKELY(!send->is_in_place) || (last->has_unused_blocks && !last->peers))
        return buffer->access;
    return buffer == send ? ACCESS_READ_WRITE : ACCESS_NONE;
}

void buffers_lend(struct call *call, struct hold **owner)
{
    enum descriptor descriptor = call->function->descriptor;
    for (int index = 0; index < call->buffer_count; index++) {
        const struct buffer *buffer = call->buffers[index];
        enum access access = access_while_pending(call, buffer);
        int region_count = access == ACCESS_NONE ? 0 : buffer_region_count(buffer);
        const char *name = call_buffer_name(call, buffer);
        for (int number = 0; number < region_count; number++) {
            struct hold *hold =
                hold_add(owner, HOLD_OPERATION, call, name, buffer_region(buffer, number), access);
            if (!hold)
                continue;
            hold->is_gone = call->is_opaque;
            hold->is_partitioned =
                descriptor == DESCRIPTOR_TRANSFER && ((struct transfer *)call)->is_partitioned;
            hold->is_reported = call->is_faulted;
            overlap_hold_begins(hold);
            memory_hold_begins(hold);
            rma_hold_begins(hold);
            if (UNLIKELY(lifecycle.is_under_valgrind))
                valgrind_hold_begins(hold);
        }
    }
}

static void note_received(struct region region, int64_t received_bytes)
{
    int64_t bytes = (int64_t)((uint64_t)region.count * (uint64_t)region.type->size);
    if (received_bytes != RECEIVED_EVERYTHING && received_bytes < bytes)
        bytes = received_bytes;
    if (bytes > 0)
        valgrind_received(region, bytes);
}

static NOINLINE void note_all_received(struct call *call, int64_t received_bytes)
{
    for (int index = 0; index < call->buffer_count; index++) {
        const struct buffer *buffer = call->buffers[index];
        int region_count = buffer->access & ACCESS_WRITE ? buffer_region_count(buffer) : 0;
        for (int number = 0; number < region_count; number++)
            note_received(buffer_region(buffer, number), received_bytes);
    }
}

void buffers_note_received(struct call *call, int64_t received_bytes)
{
    if (UNLIKELY(lifecycle.is_under_valgrind))
        note_all_received(call, received_bytes);
}

static struct hold *take_first(struct hold **owner)
{
    struct hold *hold = *owner;
    *owner = hold->next;
    if (UNLIKELY(lifecycle.is_under_valgrind))
        valgrind_hold_ends(hold);
    return hold;
}

void buffers_return(struct call *call, struct hold **owner, int64_t received_bytes)
{
    while (*owner) {
        struct hold *hold = take_first(owner);
        memory_hold_ends(call, hold);
        overlap_hold_ends(call, hold);
        if (UNLIKELY(lifecycle.is_under_valgrind) && hold->access & ACCESS_WRITE && !hold->is_gone)
            note_received(hold->region, received_bytes);
        hold_remove(hold);
    }
}

static bool holds_the_same(const struct hold *hold, const struct call *call)
{
    const struct buffer *buffer = call->buffers[0];
    return call->buffer_count == 1 && hold->function == call->function && buffer->is_plain &&
           buffer->access == ACCESS_READ && hold->region.address == buffer->address &&
           hold->region.count == buffer->count && hold->region.type == buffer->type;
}

void buffers_lend_again(struct call *call, struct hold **owner, struct hold **resting)
{
    struct hold *hold = *resting;
    if (!hold || !holds_the_same(hold, call) || call->is_faulted || call->is_opaque) {
        buffers_lend(call, owner);
        return;
    }
    *resting = NULL;
    hold->stack = call_stack(call);
    hold->thread = call->thread;
    hold->frame_slot = NULL;
    hold->next = *owner;
    *owner = hold;
    atomic_store_explicit(&hold->is_resting, false, memory_order_release);
    overlap_hold_begins(hold);
    memory_hold_begins(hold);
    rma_hold_begins(hold);
}

void buffers_return_to_rest(struct call *call, struct hold **owner, struct hold **resting)
{
    struct hold *hold = *owner;
    if (!hold || hold->next || hold->access != ACCESS_READ || lifecycle.is_under_valgrind) {
        buffers_return(call, owner, RECEIVED_EVERYTHING);
        return;
    }
    *owner = NULL;
    memory_hold_ends(call, hold);
    overlap_hold_ends(call, hold);
    if (UNLIKELY(hold->is_gone || hold->is_reported)) {
        hold_remove(hold);
        return;
    }
    atomic_store_explicit(&hold->is_resting, true, memory_order_relaxed);
    if (*resting)
        hold_remove(*resting);
    *resting = hold;
}

void buffers_abandon(struct hold **owner)
{
    while (*owner) {
        struct hold *hold = take_first(owner);
        if (hold->access & ACCESS_WRITE && !hold->is_gone)
            note_received(hold->region, RECEIVED_EVERYTHING);
        hold_remove(hold);
    }
}
