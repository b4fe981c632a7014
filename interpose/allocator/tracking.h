/* What every hook does around the real allocator. The paths for small blocks are inline. */
#pragma once

#include "interpose/allocator/link.h"
#include "interpose/allocator/paint.h"
#include "interpose/allocator/quarantine.h"
#include "interpose/allocator/shadow.h"

/* Marks a function that exports.S jumps to. */
#define HOOK __attribute__((used))

/* Where a hook was called from. */
struct caller {
    const void *return_address, *frame;
};
#define CALLER ((struct caller){__builtin_return_address(0), __builtin_dwarf_cfa()})

struct tracking {
    atomic_bool is_active;
    bool is_under_valgrind;
    bool is_sanitized;            /* a sanitizer tells us of each block: see sanitizer.c */
    bool is_sanitized_if_aligned; /* of aligned ones too, which TSan does not */
    bool marks_freed_blocks;
    _Atomic size_t inline_limit; /* sizes from here up take the slow path */
    _Atomic ptrdiff_t thread_offset;
    size_t inside_offset;
    struct heap heap;
};

extern struct tracking tracking __attribute__((visibility("hidden")));
/* Always NULL. It stands in for the back end's pointer until there is one. */
extern _Thread_local const char *tracking_no_thread __attribute__((visibility("hidden")));

static inline bool tracking_is_active(void)
{
    return atomic_load_explicit(&tracking.is_active, memory_order_acquire);
}

static inline bool tracking_is_inside_mpi(void)
{
    uintptr_t pointer = (uintptr_t)&tracking_no_thread + PEEK(tracking.thread_offset);
    const char *thread = *(const char *const *)pointer;
    return thread && thread[tracking.inside_offset];
}

/* Under valgrind the library's blocks are left to memcheck, with no frame of ours in their stacks
 * to upset a suppression. */
static inline bool tracking_wants_allocation(void)
{
    return tracking_is_active() && !(tracking.is_under_valgrind && tracking_is_inside_mpi());
}

/* The rest return `pointer`, which may be NULL. Its first `written` bytes keep their contents. */
void *tracking_add(void *pointer, size_t size, size_t written, enum block_kind kind,
                   struct caller caller);
/* `old` has left the table, and its contents are now at `pointer`. */
void *tracking_add_resized(void *pointer, size_t size, const struct block *old,
                           struct caller caller);

/* The inline path does not ask whether tracking is active, so this acquires the tables. */
static inline bool tracking_is_small(size_t size)
{
    return size < atomic_load_explicit(&tracking.inline_limit, memory_order_acquire);
}

static ALWAYS_INLINE void *tracking_add_small(void *pointer, size_t size, enum block_kind kind,
                                              struct caller caller)
{
    mark *leaf = shadow_leaf((uintptr_t)pointer);
    if (UNLIKELY(!leaf || !pointer))
        return tracking_add(pointer, size, 0, kind, caller);
    bool is_library = tracking_is_inside_mpi();
    shadow_add_small(leaf, (uintptr_t)pointer, size, kind, is_library,
                     (heap_site)caller.return_address);
    if (!is_library && tracking.heap.is_painting)
        paint_small_block(pointer, size);
    return pointer;
}

/* Whether small blocks may take the inline path, once none needs a whole stack. */
bool tracking_has_inline_path(void);
/* As in struct allocator_link. */
void tracking_connect(const struct allocator_client *client, const void *thread,
                      size_t inside_offset);
void tracking_renew_stacks(void);
/* Forgets all blocks, and tracks no more. */
void tracking_stop(void);

/* Asks the back end, if there is one. */
bool tracking_allows(const struct release *release);

/* Takes a block out of the table. False if its memory must be kept. `block` is set either way; its
 * size is 0 and its start is 0 if it was not known. */
bool tracking_remove(void *pointer, enum release_kind kind, struct caller caller,
                     struct block *block);
/* The same, for a block whose contents are of no more use. The quarantine may keep it too. */
bool tracking_release(void *pointer, enum release_kind kind, struct caller caller);

/* Past what an allocator writes at the start of a freed block, if there is room. */
static inline uint32_t *freed_mark_place(uintptr_t start, size_t size)
{
    return (uint32_t *)(start + (size > 32 ? 32 : ((size + 7) & ~(size_t)7) - sizeof(uint32_t)));
}

/* Another allocator than glibc's may hand out memory through functions that we do not see. There a
 * block is marked with a word, which its next owner would overwrite. */
static inline void tracking_mark_freed(uintptr_t start, size_t size)
{
    if (tracking.marks_freed_blocks && size)
        *freed_mark_place(start, size) = ~tracking.heap.paint.words[0];
}

/* False if the block needs tracking_release instead. */
static ALWAYS_INLINE bool tracking_release_small(void *pointer, const void *return_address)
{
    uintptr_t start = (uintptr_t)pointer;
    mark *leaf = tracking_is_active() ? shadow_leaf(start) : NULL;
    if (UNLIKELY(!leaf))
        return false;
    mark *place = shadow_mark(leaf, start);
    uint8_t value = PEEK(*place);
    /* A block without a mark is unknown or large. */
    if (UNLIKELY(!value || value & MARK_WATCHED || quarantine_has_budget(return_address)))
        return false;
    POKE(*place, 0);
    shadow_note_freed(start, (heap_site)return_address);
    if (UNLIKELY(tracking.marks_freed_blocks))
        tracking_mark_freed(start, size_class_limit(value & MARK_CLASS));
    return true;
}

/* In mappings.c. */
bool mappings_event(uint64_t number, struct map_event *event);
/* In operators.c: releases a block that `new` made. */
void operators_discard(void *pointer, enum block_kind kind);
/* In sanitizer.c. The first does nothing unless the next allocator is a sanitizer's. The second
 * describes the block that this thread is about to ask for, as tracking_add would. */
void sanitizer_connect(void);
void sanitizer_expect(size_t size, size_t written, enum block_kind kind, struct caller caller);
