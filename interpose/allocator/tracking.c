#include "interpose/allocator/tracking.h"

#include "interpose/allocator/blocks.h"
#include "interpose/allocator/extensions.h"
#include "interpose/allocator/next.h"
#include "interpose/allocator/sanitizer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

enum {
    /* The program's first small blocks get a whole stack. Later ones get only their caller. */
    SMALL_BLOCKS_WITH_STACKS = 4096,
    GLIBC_GRANULE_BITS = 5,
    OTHER_GRANULE_BITS = 3,

};

struct tracking tracking;
_Thread_local const char *tracking_no_thread;

static _Atomic(const struct allocator_client *) client;
static atomic_int small_stacks_left;

static _Thread_local bool is_forking;

/* Other libraries' fork handlers allocate too, and in the child they may run before ours. */
static const struct allocator_client *client_now(void)
{
    return is_forking ? NULL : client;
}

static bool has_inline_path(void)
{
    return tracking_is_active() && !tracking.is_under_valgrind && !sanitizer.reports_blocks;
}

static heap_site site_of(struct caller caller, size_t size)
{
    const struct allocator_client *current = client_now();
    if (!current || (size < SMALL_LIMIT && PEEK(small_stacks_left) <= 0))
        return (heap_site)caller.return_address;
    if (size < SMALL_LIMIT && --small_stacks_left == 0 && has_inline_path())
        POKE(tracking.inline_limit, SMALL_LIMIT);
    return current->capture_site(caller.return_address, caller.frame);
}

static struct block block_new(void *pointer, size_t size, enum block_kind kind,
                              struct caller caller)
{
    bool is_library = tracking_is_inside_mpi();
    return (struct block){
        .start = (uintptr_t)pointer,
        .size = size,
        .size_at_least = size,
        .kind = kind,
        .is_library = is_library,
        .allocated_at = is_library ? (heap_site)caller.return_address : site_of(caller, size),
    };
}

static void block_enter(const struct block *block)
{
    if (!blocks_add(block))
        tracking.heap.has_missed_blocks = true;
}

void *tracking_add(void *pointer, size_t size, size_t written, enum block_kind kind,
                   struct caller caller)
{
    if (!pointer)
        return NULL;
    mark *leaf = shadow_leaf((uintptr_t)pointer);
    if (leaf && size < SMALL_LIMIT && tracking_is_inside_mpi()) {
        shadow_add_small(leaf, (uintptr_t)pointer, size, kind, true,
                         (heap_site)caller.return_address);
        return pointer;
    }
    struct block block = block_new(pointer, size, kind, caller);
    if (tracking.heap.is_painting && !block.is_library)
        paint_block(&block, written, size);
    block_enter(&block);
    return pointer;
}

void *tracking_add_resized(void *pointer, size_t size, const struct block *old,
                           struct caller caller)
{
    if (!pointer)
        return NULL;
    struct block block = block_new(pointer, size, BLOCK_MALLOC, caller);
    if (tracking.heap.is_painting && !block.is_library) {
        paint_block(&block, old->size, size);
        /* Other pages of the old block may be calloc's, and so written though never mapped. */
        size_t kept = old->size < size ? old->size : size;
        if (old->has_fresh_pages && paint_finds_absent_page((char *)pointer + old->unwritten_from,
                                                            (char *)pointer + kept)) {
            block.has_fresh_pages = true;
            block.unwritten_from = old->unwritten_from;
        }
    }
    block_enter(&block);
    return pointer;
}

bool tracking_allows(const struct release *release)
{
    const struct allocator_client *current = client_now();
    return !current || current->allow_release(release);
}

bool tracking_remove(void *pointer, enum release_kind kind, struct caller caller,
                     struct block *block)
{
    bool is_known = blocks_get((uintptr_t)pointer, block);
    if (!is_known)
        *block = (struct block){0};
    if (!is_known || block->is_watched) {
        struct release release = {.kind = kind,
                                  .start = (uintptr_t)pointer,
                                  .size = block->size_at_least ? block->size_at_least : 1,
                                  .block = is_known ? block : NULL,
                                  .return_address = caller.return_address,
                                  .frame = caller.frame};
        if (!tracking_allows(&release))
            return false;
    }
    if (!is_known)
        return true;
    blocks_remove(block, (heap_site)caller.return_address);
    if (block->is_watched)
        tracking.heap.changes++;
    return true;
}

static bool is_marked_freed(const struct block *block)
{
    uint32_t word = 0;
    struct iovec into = {&word, sizeof word},
                 from = {freed_mark_place(block->start, block->size), sizeof word};
    int saved_errno = errno;
    bool is_read = process_vm_readv(getpid(), &into, 1, &from, 1, 0) > 0; /* it cannot fault */
    errno = saved_errno;
    return block->size && is_read && word == ~tracking.heap.paint.words[0];
}

bool tracking_release(void *pointer, enum release_kind kind, struct caller caller)
{
    struct block block;
    if (!pointer || !tracking_is_active())
        return true;
    if (!tracking_remove(pointer, kind, caller, &block))
        return false;
    tracking_mark_freed(block.start, block.size);
    return true;
}

static bool find(uintptr_t address, struct block *block)
{
    return tracking_is_active() && blocks_find(address, block);
}

static bool find_freed(uintptr_t address, struct block *block)
{
    return tracking_is_active() && blocks_find_freed(address, block);
}

static void watch(const struct block *block, size_t bytes)
{
    if (!block->is_watched)
        blocks_watch(block);
    if (block->size >= PAINT_BUDGETED_MIN)
        paint_credit_site(block->allocated_at, bytes);
}

static void adopt(struct block *block, uintptr_t start, size_t size)
{
    if (tracking.heap.is_painting)
        paint_block(block, start - block->start, start - block->start + size);
    block_enter(block);
}

static void discard(uintptr_t start)
{
    struct block block;
    if (!blocks_get(start, &block))
        return;
    if (block.kind == BLOCK_NEW || block.kind == BLOCK_NEW_ARRAY)
        operators_discard((void *)start, block.kind);
    else
        free((void *)start);
}

void tracking_stop(void)
{
    tracking.is_active = false;
    tracking.inline_limit = 0;
    tracking.heap.has_stopped = true;
    tracking.heap.changes++;
}

static void begin_fork(void)
{
    is_forking = true;
}

static void end_fork(void)
{
    is_forking = false;
}

/* The back end's locks may have been held by threads that the child does not have. */
static void disconnect(void)
{
    client = NULL;
    end_fork();
}

static void connect(const struct allocator_client *new_client, const void *thread,
                    size_t inside_offset)
{
    tracking.inside_offset = inside_offset;
    tracking.thread_offset = (ptrdiff_t)((uintptr_t)thread - (uintptr_t)&tracking_no_thread);
    small_stacks_left = SMALL_BLOCKS_WITH_STACKS;
    tracking.inline_limit = 0;
    client = new_client;
    pthread_atfork(begin_fork, end_fork, disconnect);
    extensions_check_imports();
}

/* The back end reads the options only at the first MPI call, when much has been painted. */
static bool is_paint_disabled(void)
{
    const char *list = getenv("MPIGUARD_OPTIONS");
    while (list && (list = strstr(list, "disable"))) {
        const char *rule = strstr(list, "uninit-payload");
        list += strcspn(list, ":");
        if (rule && rule < list)
            return true;
    }
    return false;
}

static void activate(void)
{
    struct heap *own = &tracking.heap;
    own->find = find;
    own->find_freed = find_freed;
    own->is_marked_freed = is_marked_freed;
    own->watch = watch;
    own->adopt = adopt;
    own->paint_used_stack = paint_used_stack;
    own->check_imports = extensions_check_imports;
    own->discard = discard;
    own->map_event = mappings_event;
    own->paint = paint_choose();
    unsigned char bits; /* of valgrind's tools, only memcheck answers this */
    tracking.is_under_valgrind = VALGRIND_GET_VBITS(&own->paint, &bits, 1) == 1;
    own->is_painting = !tracking.is_under_valgrind && !is_paint_disabled();

    enum allocator_kind allocator = next_allocator_kind();
    if (allocator == ALLOCATOR_UNHOOKED)
        return;
    own->allocator = tracking.is_under_valgrind ? ALLOCATOR_OTHER : allocator;
    tracking.marks_freed_blocks = allocator == ALLOCATOR_OTHER && !tracking.is_under_valgrind;
    if (!shadow_create(allocator == ALLOCATOR_GLIBC ? GLIBC_GRANULE_BITS : OTHER_GRANULE_BITS)) {
        own->has_missed_blocks = true;
        return;
    }
    tracking.is_active = true;
    sanitizer_connect();
    extensions_check_imports();
    tracking.inline_limit = has_inline_path() ? SMALL_LIMIT : 0;
}

struct allocator_link *allocator_activate(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static struct allocator_link link = {&tracking.heap, connect};
    pthread_once(&once, activate);
    return &link;
}
