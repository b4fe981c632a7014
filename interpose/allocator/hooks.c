/* The hooks for malloc, free and the rest of their family. */
#include "interpose/allocator/blocks.h"
#include "interpose/allocator/next.h"
#include "interpose/allocator/tracking.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Whether the hook is to record the block itself. If not, it must end in a jump. */
static bool is_recorded_here(size_t size, size_t written, struct caller caller)
{
    if (!tracking.is_sanitized)
        return tracking_wants_allocation();
    sanitizer_expect(size, written, BLOCK_MALLOC, caller);
    return false;
}

static bool is_aligned_recorded_here(size_t size, struct caller caller)
{
    return tracking.is_sanitized_if_aligned ? is_recorded_here(size, 0, caller)
                                            : tracking_wants_allocation();
}

static NOINLINE void *allocate_slowly(size_t size, struct caller caller)
{
    if (!is_recorded_here(size, 0, caller))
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
    if (!is_recorded_here(count * size, count * size, CALLER))
        return next.calloc(count, size);
    return tracking_add(next.calloc(count, size), count * size, count * size, BLOCK_MALLOC, CALLER);
}

static NOINLINE void free_slowly(void *pointer, struct caller caller)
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

/* For a block that MPI still uses: the old memory stays where it is. */
static void *copy_block(const void *pointer, size_t old_size, size_t size, struct caller caller)
{
    size_t kept = MIN(old_size, size);
    void *copy = tracking_add(next.malloc(size), size, kept, BLOCK_MALLOC, caller);
    return copy ? memcpy(copy, pointer, kept) : NULL;
}

static NOINLINE void *resize_and_record(void *pointer, size_t size, struct caller caller)
{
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

/* Returns the size of the old block if it must stay where it is, and else 0. */
static NOINLINE size_t expect_resize(void *pointer, size_t size, struct caller caller)
{
    struct block old;
    if (!tracking_remove(pointer, RELEASE_REALLOC, caller, &old) && old.start)
        return old.size;
    sanitizer_expect(size, old.start ? old.size : size, BLOCK_MALLOC, caller);
    return 0;
}

static void *resize(void *pointer, size_t size, struct caller caller)
{
    if (!pointer)
        return allocate_slowly(size, caller);
    if (tracking_is_active() && !tracking.is_sanitized)
        return resize_and_record(pointer, size, caller);
    size_t kept_size = tracking_is_active() ? expect_resize(pointer, size, caller) : 0;
    return kept_size ? copy_block(pointer, kept_size, size, caller) : next.realloc(pointer, size);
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
    if (!is_aligned_recorded_here(size, CALLER))
        return NEXT(posix_memalign)(pointer, alignment, size);
    int error = NEXT(posix_memalign)(pointer, alignment, size);
    if (!error)
        tracking_add(*pointer, size, 0, BLOCK_MALLOC, CALLER);
    return error;
}

static void *allocate_aligned(void *(*allocate)(size_t, size_t), size_t alignment, size_t size,
                              struct caller caller)
{
    if (!is_aligned_recorded_here(size, caller))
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
    if (!is_aligned_recorded_here(size, CALLER))
        return NEXT(valloc)(size);
    return tracking_add(NEXT(valloc)(size), size, 0, BLOCK_MALLOC, CALLER);
}

HOOK void *hook_pvalloc(size_t size)
{
    size_t page_bytes = getpagesize();
    size_t rounded = (size + page_bytes - 1) & -page_bytes;
    if (!is_aligned_recorded_here(rounded, CALLER))
        return NEXT(pvalloc)(size);
    return tracking_add(NEXT(pvalloc)(size), rounded, 0, BLOCK_MALLOC, CALLER);
}

/* A program that asks for the usable size may use all of it, so the block grows to that size. */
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
