/* The table of interned stacks. It takes no lock and never calls malloc, so that allocator hooks
 * and signal handlers can use it. */
#include "symbols/stack_record.h"

#include "base/hashing.h"

#include <stdbool.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { BUCKET_COUNT = 1 << 15, ARENA_BYTES = 32 << 20 };

static _Atomic uint32_t buckets[BUCKET_COUNT];
static _Atomic(char *) arena;
static _Atomic uint32_t arena_used = sizeof(void *); /* offset 0 ends a chain */

static const struct stack empty_stack;

static char *arena_get(void)
{
    char *known = atomic_load_explicit(&arena, memory_order_acquire);
    if (known)
        return known;
    char *fresh = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (fresh == MAP_FAILED)
        return NULL;
    madvise(fresh, ARENA_BYTES, MADV_NOHUGEPAGE);
    if (atomic_compare_exchange_strong(&arena, &known, fresh))
        return fresh;
    munmap(fresh, ARENA_BYTES);
    return known;
}

/* As the arena fills up, new stacks are cut shorter, so that a new call site still finds room. */
static unsigned affordable_depth(void)
{
    uint32_t used = atomic_load_explicit(&arena_used, memory_order_relaxed);
    if (used < ARENA_BYTES / 4 * 3)
        return STACK_MAX_DEPTH;
    if (used < ARENA_BYTES / 8 * 7)
        return 4;
    return used < ARENA_BYTES - 4096 ? 1 : 0;
}

static bool holds_frames(const struct stack *stack, const void *const *frames, unsigned depth)
{
    if (stack->depth != depth)
        return false;
    for (unsigned i = 0; i < depth; i++)
        if (stack->frames[i] != frames[i])
            return false;
    return true;
}

static const struct stack *chain_find(char *base, uint32_t offset, const void *const *frames,
                                      unsigned depth, const struct stack *script)
{
    while (offset) {
        const struct stack_record *record = (void *)(base + offset);
        const struct stack *stack = (const void *)(record + 1);
        if (record->script == script && holds_frames(stack, frames, depth))
            return stack;
        offset = record->next;
    }
    return NULL;
}

/* NULL if the stack is new and there is no room for it. */
static const struct stack *find_or_add(char *base, const void *const *frames, unsigned depth,
                                       const struct stack *script)
{
    uint64_t hash = XXH64(frames, depth * sizeof *frames, script ? script->hash : 0);
    _Atomic uint32_t *bucket = &buckets[hash % BUCKET_COUNT];
    uint32_t head = atomic_load_explicit(bucket, memory_order_acquire);
    const struct stack *known = chain_find(base, head, frames, depth, script);
    if (known || depth > affordable_depth())
        return known;

    uint32_t size = sizeof(struct stack_record) + sizeof(struct stack) + depth * sizeof *frames;
    uint32_t offset = atomic_fetch_add(&arena_used, size);
    if (offset + size > ARENA_BYTES)
        return NULL;
    struct stack_record *record = (void *)(base + offset);
    struct stack *stack = (void *)(record + 1);
    record->script = script;
    stack->hash = hash;
    stack->depth = depth;
    for (unsigned i = 0; i < depth; i++)
        stack->frames[i] = frames[i];
    do {
        record->next = head;
        if (atomic_compare_exchange_strong(bucket, &head, offset))
            return stack;
        known = chain_find(base, head, frames, depth, script);
    } while (!known);
    return known;
}

const struct stack *stack_intern(const void *const *frames, unsigned depth)
{
    char *base = arena_get();
    for (depth = MIN(depth, STACK_MAX_DEPTH); base && depth;
         depth = MIN(depth - 1, affordable_depth())) {
        const struct stack *stack = find_or_add(base, frames, depth, NULL);
        if (stack)
            return stack;
    }
    return &empty_stack;
}

__attribute__((no_sanitize("thread"))) static size_t bucket_of(const struct stack *stack)
{
    return stack->hash % BUCKET_COUNT;
}

const struct stack *stack_acquire(const struct stack *stack)
{
    if (stack)
        (void)atomic_load_explicit(&buckets[bucket_of(stack)], memory_order_acquire);
    return stack;
}

const struct stack *stack_with_script(const struct stack *native, const struct stack *script)
{
    if (!native->depth || !script->depth)
        return native;
    return find_or_add(arena_get(), native->frames, native->depth, script) ?: native;
}
