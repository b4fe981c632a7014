/* The general calls that allocate memory, or that give memory to MPI until further notice. */
#include "base/lock.h"
#include "checks/memory/describe.h"
#include "checks/memory/memory.h"
#include "checks/memory/release.h"
#include "state/abi/library.h"
#include "state/memory/allocations.h"
#include "state/memory/fresh_pages.h"
#include "state/memory/sites.h"
#include "state/memory/thread_cache.h"

static struct lock lock; /* guards the lists of holds that are kept here and in windows */
static struct pending_buffer *bsend_buffers;

static struct region lent_region(const struct general *general, enum argument id)
{
    void *address = general_pointer(general, id);
    bool is_automatic =
        call_is(&general->call, FN_Buffer_attach) && library_buffer_is_automatic(address);
    return (struct region){address, is_automatic ? 0 : general_integer(general, ARG_size),
                           datatype_byte()};
}

static void check_lent(struct general *general, enum argument id)
{
    struct region region = lent_region(general, id);
    /* A window may be over constants, if other ranks only read it. */
    struct buffer buffer = {.address = region.address,
                            .count = region.count,
                            .access = call_is(&general->call, FN_Buffer_attach) ? ACCESS_WRITE
                                                                                : ACCESS_READ,
                            .block_count = 1,
                            .type = region.type};
    struct survey survey;
    if (region.count <= 0 || general->call.is_faulted || !thread_cache_get())
        return;
    survey_buffer(&general->call, NULL, &buffer, &survey);
    if (survey.fault != FAULT_NONE)
        describe_fault(&general->call, argument_names[id], &buffer, &survey);
}

static void lend(struct general *general, enum argument id, enum pending_kind kind,
                 struct pending_buffer **owner)
{
    struct pending_buffer *pending_buffer = NULL;
    if (!pending_buffer_add(&pending_buffer, kind, &general->call, argument_names[id],
                            lent_region(general, id), ACCESS_READ_WRITE))
        return;
    pending_buffer->is_reported = general->call.is_faulted;
    memory_pending_begins(pending_buffer);
    lock_acquire(&lock);
    pending_buffer->next = *owner;
    *owner = pending_buffer;
    lock_release(&lock);
}

/* The one at `base`, or any if that is NULL. */
static bool take_back(struct call *call, struct pending_buffer **owner, const void *base)
{
    lock_acquire(&lock);
    while (*owner && base && (*owner)->region.address != base)
        owner = &(*owner)->next;
    struct pending_buffer *pending_buffer = *owner;
    if (pending_buffer)
        *owner = pending_buffer->next;
    lock_release(&lock);
    if (!pending_buffer)
        return false;
    memory_pending_ends(call, pending_buffer);
    pending_buffer_remove(pending_buffer);
    return true;
}

static void note_allocation(struct general *general)
{
    struct allocation allocation = {
        .start = *(uintptr_t *)general_pointer(general, ARG_baseptr),
        .size = general_integer(general, ARG_size),
        .function = general->call.function,
        .is_window = !call_is(&general->call, FN_Alloc_mem),
        .is_shared = call_is(&general->call, FN_Win_allocate_shared),
        .allocated_at = site_of_stack(call_stack(&general->call)),
    };
    /* A window without memory may point at another rank's. */
    if (!allocation.start || (allocation.is_window && !allocation.size))
        return;
    allocations_add(&allocation);
    struct block block;
    if (!heap->find(allocation.start, &block))
        return;
    /* Other ranks may be writing to a window's already. */
    if (!allocation.is_window && block.is_library &&
        allocation.start + allocation.size <= block.start + block.size_at_least) {
        block.allocated_at = allocation.allocated_at;
        heap->adopt(&block, allocation.start, allocation.size);
        fresh_pages_forget(block.start, block.start + block.size);
    }
    heap->watch(&block, 0);
}

/* Before the real call, since an attribute's destructor may free the memory. */
static void end_window(struct general *general, struct window *window)
{
    while (take_back(&general->call, &window->pending_buffers, NULL))
        continue;
    bool is_allocated =
        window->flavor == MPI_WIN_FLAVOR_ALLOCATE || window->flavor == MPI_WIN_FLAVOR_SHARED;
    if (is_allocated && window->bytes > 0)
        allocations_remove((uintptr_t)window->base, site_of_stack(call_stack(&general->call)));
}

void memory_before_general(struct general *general)
{
    switch (general->call.function->id) {
    case FN_Win_create:
    case FN_Win_attach:
        check_lent(general, ARG_base);
        break;
    case FN_Buffer_attach:
        check_lent(general, ARG_buffer);
        break;
    case FN_Win_free:
        if (general->window)
            end_window(general, general->window);
        break;
    case FN_Free_mem:
        if (general_pointer(general, ARG_base))
            release_check_free_mem(&general->call, (uintptr_t)general_pointer(general, ARG_base));
        break;
    default:
        break;
    }
}

void memory_after_general(struct general *general)
{
    struct call *call = &general->call;
    struct window *window = general->window;
    frames_repaint(call);
    if (call_is(call, FN_Win_create) && general->created)
        lend(general, ARG_base, PENDING_WINDOW,
             &((struct window *)general->created)->pending_buffers);
    else if (call_is(call, FN_Win_attach) && window)
        lend(general, ARG_base, PENDING_WINDOW, &window->pending_buffers);
    else if (call_is(call, FN_Win_detach) && window && general_pointer(general, ARG_base))
        take_back(call, &window->pending_buffers, general_pointer(general, ARG_base));
    else if (call_is(call, FN_Buffer_attach))
        lend(general, ARG_buffer, PENDING_BSEND_BUFFER, &bsend_buffers);
    else if (call_is(call, FN_Buffer_detach))
        take_back(call, &bsend_buffers, NULL);
    else if (call_is(call, FN_Alloc_mem) || call_is(call, FN_Win_allocate) ||
             call_is(call, FN_Win_allocate_shared))
        note_allocation(general);
}
