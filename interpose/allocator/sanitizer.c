/* ASan, LSan and TSan take the caller of malloc from its return address, and the rest of the stack
 * from frame pointers. Suppressions match on those, and LSan excuses the loader's blocks by them. A
 * frame of ours would spoil all that, so under a sanitizer each hook ends in a jump to the real
 * function, and learns of the block from the sanitizer's own callback. */
#include "interpose/allocator/blocks.h"
#include "interpose/allocator/next.h"
#include "interpose/allocator/tracking.h"

#include <malloc.h>

int __sanitizer_install_malloc_and_free_hooks(void (*)(void *, size_t), void (*)(void *));

static _Thread_local struct request {
    size_t size, written;
    enum block_kind kind;
    struct caller caller;
} expected;

void sanitizer_expect(size_t size, size_t written, enum block_kind kind, struct caller caller)
{
    expected = (struct request){size, written, kind, caller};
}

/* The sanitizer's own strdup and the like allocate without passing our hooks. Such a block has no
 * site, and is taken for written. */
static void note_allocation(void *pointer, size_t size)
{
    struct request request = expected;
    expected = (struct request){0};
    if (!tracking_is_active())
        return;
    if (request.kind != BLOCK_FORGOTTEN && (request.size == size || (!request.size && size == 1)))
        tracking_add(pointer, request.size, request.written, request.kind, request.caller);
    else
        blocks_add(&(struct block){(uintptr_t)pointer, size, size, .kind = BLOCK_FORGOTTEN});
}

/* Likewise, its own functions release blocks that the hooks have not taken out. */
static void note_release(void *pointer)
{
    struct block block;
    if (tracking_is_active() && blocks_get((uintptr_t)pointer, &block)) {
        blocks_remove(&block, 0);
        tracking.heap.changes += block.is_watched;
    }
}

static bool is_reported(void *pointer)
{
    struct block block;
    bool is_known = blocks_get((uintptr_t)pointer, &block);
    next.free(pointer);
    return is_known;
}

void sanitizer_connect(void)
{
    __auto_type install = NEXT(__sanitizer_install_malloc_and_free_hooks);
    if (!install || !next_is_allocators(install) || !install(note_allocation, note_release))
        return;
    tracking.is_sanitized_if_aligned = is_reported(NEXT(memalign)(64, 64));
    tracking.is_sanitized = is_reported(next.malloc(1));
}

/* AddressSanitizer refuses to start behind a preload, lest that hide malloc from it. Ours forwards
 * every call. ASAN_OPTIONS applies on top of this, and a program's own function replaces it. */
HOOK const char *hook_asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
