/* The malloc family. */
#include "interpose/allocator/blocks.h"
#include "interpose/allocator/next.h"
#include "interpose/allocator/tracking.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

static __attribute__((noinline)) void *allocate_slowly(size_t size, struct caller caller)
{
    if (!tracking_wants_allocation())
        return next.malloc(size);
    return tracking_add(next.malloc(size), size, 0, BLOCK_MALLOC, caller);
}

HOOK void *hook_malloc(size_t size)
{
    if (UNLIKELY(!tracking_is_small(size)))
        return allocate_slowly(size, CALLER);
    void *pointer = next.malloc(size);
    return tracking_add_small(pointer, size, BLOCK_MALLOC, CALLER);
}

HOOK void *hook_calloc(size_t count, size_t size)
{
    if (!tracking_wants_allocation())
        return next.calloc(count, size);
    return tracking_add(next.calloc(count, size), count * size, count * size, BLOCK_MALLOC, CALLER);
}

static __attribute__((noinline)) void free_slowly(void *pointer, struct caller caller)
{
    if (tracking_release(pointer, RELEASE_FREE, caller))
        next.free(pointer);
}

HOOK void hook_free(void *pointer)
{
    if (LIKELY(tracking_release_small(pointer, __builtin_return_address(0))))
        next.free(pointer);
    else
        free_slowly(pointer, CALLER);
}

/* How much of a block that we never saw may hold data. */
static size_t size_of_unknown(void *pointer)
{
    static _Atomic int can_ask; /* an allocator need not have the function */
    if (!can_ask)
        can_ask = next_is_allocators(NEXT(malloc_usable_size)) ? 1 : -1;
    return can_ask > 0 ? NEXT(malloc_usable_size)(pointer) : SIZE_MAX;
}

/* For a block that MPI still holds: the old memory stays where it is. */
static void *copy_block(const void *pointer, size_t old_size, size_t size, struct caller caller)
{
    size_t kept = old_size < size ? old_size : size;
    void *copy = tracking_add(next.malloc(size), size, kept, BLOCK_MALLOC, caller);
    return copy ? memcpy(copy, pointer, kept) : NULL;
}

static void *resize(void *pointer, size_t size, struct caller caller)
{
    if (!pointer)
        return allocate_slowly(size, caller);
    if (!tracking_is_active())
        return next.realloc(pointer, size);
    struct block old;
    if (!tracking_remove(pointer, RELEASE_REALLOC, caller, &old) && old.start)
        return copy_block(pointer, old.size, size, caller);
    if (!tracking_wants_allocation())
        return next.realloc(pointer, size);
    if (!old.start && tracking.heap.is_painting)
        old.size = size_of_unknown(pointer);
    void *resized = next.realloc(pointer, size);
    if (!resized && size && old.start)
        blocks_add(&old);
    return tracking_add_resized(resized, size, &old, caller);
}

HOOK void *hook_realloc(void *pointer, size_t size)
{
    return resize(pointer, size, CALLER);
}

HOOK void *hook_reallocarray(void *pointer, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        errno = ENOMEM;
        return NULL;
    }
    return tracking_is_active() ? resize(pointer, bytes, CALLER) : realloc(pointer, bytes);
}

HOOK int hook_posix_memalign(void **pointer, size_t alignment, size_t size)
{
    if (!tracking_wants_allocation())
        return NEXT(posix_memalign)(pointer, alignment, size);
    int error = NEXT(posix_memalign)(pointer, alignment, size);
    if (!error)
        tracking_add(*pointer, size, 0, BLOCK_MALLOC, CALLER);
    return error;
}

static void *allocate_aligned(void *(*allocate)(size_t, size_t), size_t alignment, size_t size,
                              struct caller caller)
{
    if (!tracking_wants_allocation())
        return allocate(alignment, size);
    return tracking_add(allocate(alignment, size), size, 0, BLOCK_MALLOC, caller);
}

HOOK void *hook_aligned_alloc(size_t alignment, size_t size)
{
    return allocate_aligned(NEXT(aligned_alloc), alignment, size, CALLER);
}

HOOK void *hook_memalign(size_t alignment, size_t size)
{
    return allocate_aligned(NEXT(memalign), alignment, size, CALLER);
}

HOOK void *hook_valloc(size_t size)
{
    if (!tracking_wants_allocation())
        return NEXT(valloc)(size);
    return tracking_add(NEXT(valloc)(size), size, 0, BLOCK_MALLOC, CALLER);
}

HOOK void *hook_pvalloc(size_t size)
{
    if (!tracking_wants_allocation())
        return NEXT(pvalloc)(size);
    size_t page_bytes = getpagesize();
    size_t rounded = (size + page_bytes - 1) & -page_bytes;
    return tracking_add(NEXT(pvalloc)(size), rounded, 0, BLOCK_MALLOC, CALLER);
}

/* A program that asks may use all of it, and realloc then keeps all of it. */
HOOK size_t hook_malloc_usable_size(void *pointer)
{
    size_t usable = NEXT(malloc_usable_size)(pointer);
    struct block block;
    if (tracking_is_active() && blocks_get((uintptr_t)pointer, &block) &&
        usable > block.size_at_least) {
        blocks_remove(&block, 0);
        block.size = block.size_at_least = usable;
        blocks_add(&block);
        tracking.heap.changes += block.is_watched;
    }
    return usable;
}

/* AddressSanitizer refuses to start behind a preload, lest that hide malloc from it. Ours forwards
 * every call. ASAN_OPTIONS still applies on top of this. */
HOOK const char *hook_asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
