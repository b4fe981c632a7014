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

void buffers_lend(struct call *call, struct pending_buffer **owner)
{
    enum descriptor descriptor = call->function->descriptor;
    for (int index = 0; index < call->buffer_count; index++) {
        const struct buffer *buffer = call->buffers[index];
        enum access access = access_while_pending(call, buffer);
        int region_count = access == ACCESS_NONE ? 0 : buffer_region_count(buffer);
        const char *name = call_buffer_name(call, buffer);
        for (int number = 0; number < region_count; number++) {
            struct pending_buffer *pending_buffer = pending_buffer_add(
                owner, PENDING_OPERATION, call, name, buffer_region(buffer, number), access);
            if (!pending_buffer)
                continue;
            pending_buffer->is_gone = call->is_opaque;
            pending_buffer->is_partitioned =
                descriptor == DESCRIPTOR_TRANSFER && ((struct transfer *)call)->is_partitioned;
            pending_buffer->is_reported = call->is_faulted;
            overlap_pending_begins(pending_buffer);
            memory_pending_begins(pending_buffer);
            rma_pending_begins(pending_buffer);
            if (UNLIKELY(lifecycle.is_under_valgrind))
                valgrind_pending_begins(pending_buffer);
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

static struct pending_buffer *take_first(struct pending_buffer **owner)
{
    struct pending_buffer *pending_buffer = *owner;
    *owner = pending_buffer->next;
    if (UNLIKELY(lifecycle.is_under_valgrind))
        valgrind_pending_ends(pending_buffer);
    return pending_buffer;
}

void buffers_return(struct call *call, struct pending_buffer **owner, int64_t received_bytes)
{
    while (*owner) {
        struct pending_buffer *pending_buffer = take_first(owner);
        memory_pending_ends(call, pending_buffer);
        overlap_pending_ends(call, pending_buffer);
        if (UNLIKELY(lifecycle.is_under_valgrind) && pending_buffer->access & ACCESS_WRITE &&
            !pending_buffer->is_gone)
            note_received(pending_buffer->region, received_bytes);
        pending_buffer_remove(pending_buffer);
    }
}

static bool holds_the_same(const struct pending_buffer *pending_buffer, const struct call *call)
{
    const struct buffer *buffer = call->buffers[0];
    return call->buffer_count == 1 && pending_buffer->function == call->function &&
           buffer->is_plain && buffer->access == ACCESS_READ &&
           pending_buffer->region.address == buffer->address &&
           pending_buffer->region.count == buffer->count &&
           pending_buffer->region.type == buffer->type;
}

void buffers_lend_again(struct call *call, struct pending_buffer **owner,
                        struct pending_buffer **resting)
{
    struct pending_buffer *pending_buffer = *resting;
    if (!pending_buffer || !holds_the_same(pending_buffer, call) || call->is_faulted ||
        call->is_opaque) {
        buffers_lend(call, owner);
        return;
    }
    *resting = NULL;
    pending_buffer->stack = call_stack(call);
    pending_buffer->thread = call->thread;
    pending_buffer->frame_slot = NULL;
    pending_buffer->next = *owner;
    *owner = pending_buffer;
    atomic_store_explicit(&pending_buffer->is_resting, false, memory_order_release);
    overlap_pending_begins(pending_buffer);
    memory_pending_begins(pending_buffer);
    rma_pending_begins(pending_buffer);
}

void buffers_return_to_rest(struct call *call, struct pending_buffer **owner,
                            struct pending_buffer **resting)
{
    struct pending_buffer *pending_buffer = *owner;
    if (!pending_buffer || pending_buffer->next || pending_buffer->access != ACCESS_READ ||
        lifecycle.is_under_valgrind) {
        buffers_return(call, owner, RECEIVED_EVERYTHING);
        return;
    }
    *owner = NULL;
    memory_pending_ends(call, pending_buffer);
    overlap_pending_ends(call, pending_buffer);
    if (UNLIKELY(pending_buffer->is_gone || pending_buffer->is_reported)) {
        pending_buffer_remove(pending_buffer);
        return;
    }
    atomic_store_explicit(&pending_buffer->is_resting, true, memory_order_relaxed);
    if (*resting)
        pending_buffer_remove(*resting);
    *resting = pending_buffer;
}

void buffers_abandon(struct pending_buffer **owner)
{
    while (*owner) {
        struct pending_buffer *pending_buffer = take_first(owner);
        if (pending_buffer->access & ACCESS_WRITE && !pending_buffer->is_gone)
            note_received(pending_buffer->region, RECEIVED_EVERYTHING);
        pending_buffer_remove(pending_buffer);
    }
}
