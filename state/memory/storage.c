#include "state/memory/storage.h"

#include "base/arch/processor.h"
#include "state/lifecycle.h"
#include "state/memory/allocations.h"
#include "state/memory/fresh_pages.h"
#include "state/memory/mappings.h"
#include "state/memory/thread_cache.h"
#include "state/valgrind/definedness.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static bool find_local(const struct frame *frame, uintptr_t address, struct storage *storage)
{
    struct interval bytes;
    if (!frame_find_local(frame, address, &storage->variable, &bytes))
        return false;
    storage->low = bytes.low;
    storage->high = bytes.high;
    return true;
}

static bool find_on_stack(struct call *call, uintptr_t address, struct storage *storage)
{
    if (!frames_cover(call, address))
        return false;
    *storage = (struct storage){STORAGE_RETURNED, address, address + 1, .is_writable = true};
    if (address < (uintptr_t)call->frame)
        return frames_have_left(call, address);
    const struct frame *frame = frames_find(call, address);
    if (!frame)
        return false;
    storage->may_be_painted = true;
    storage->owner = frame->pc;
    storage->kind = find_local(frame, address, storage) ? STORAGE_LOCAL : STORAGE_FRAME;
    if (storage->kind == STORAGE_FRAME)
        storage->high = frame->registers[REGISTER_CFA];
    storage->has_fresh_pages = storage->high - storage->low >= PAGE_BYTES_MIN;
    return true;
}

static void from_block(const struct block *block, enum storage_kind kind, struct storage *storage)
{
    *storage = (struct storage){kind,
                                block->start,
                                block->start + block->size,
                                .is_writable = true,
                                .may_be_painted = true,
                                .has_fresh_pages = block->has_fresh_pages,
                                .is_rounded = block->size != block->size_at_least,
                                .allocated_at = block->allocated_at,
                                .freed_at = block->freed_at};
}

static void add_allocation(const struct allocation *allocation, struct storage *storage)
{
    storage->low = allocation->start;
    storage->high = allocation->start + allocation->size;
    storage->is_rounded = false;
    storage->allocator = allocation->function->row_name;
    storage->allocated_at = allocation->allocated_at;
    storage->freed_at = allocation->freed_at;
}

static bool narrow_to_allocation(uintptr_t address, struct storage *storage)
{
    struct allocation allocation;
    if (!allocations_find(address, &allocation) || allocation.is_shared)
        return false;
    storage->kind = STORAGE_ALLOCATION;
    storage->may_hold_blocks = false;
    add_allocation(&allocation, storage);
    return true;
}

/* A block or variable with a page that is closed to the host may be a device's. All of it counts,
 * since a verdict on one part of an object is kept for the rest. */
static void note_closed_pages(struct storage *storage)
{
    struct mapping mapping;
    if (storage->high - storage->low < PAGE_BYTES_MIN)
        return;
    for (uintptr_t at = storage->low;
         at < storage->high && mappings_find(at, &mapping) == MAPPING_FOUND; at = mapping.high)
        if (!mapping.protection)
            *storage =
                (struct storage){STORAGE_OPAQUE, storage->low, storage->high, .is_writable = false};
}

static bool find_on_heap(uintptr_t address, size_t bytes, struct storage *storage)
{
    struct block block;
    if (!heap->find(address, &block))
        return false;
    if (block.has_fresh_pages && !block.is_watched)
        fresh_pages_forget(block.start, block.start + block.size);
    heap->watch(&block, bytes);
    from_block(&block, STORAGE_HEAP, storage);
    if (address > block.start && address - block.start >= block.size_at_least) {
        /* In the bytes by which its size was rounded, which may be a neighbour's. */
        *storage = (struct storage){STORAGE_MAPPING, address, address + 1, .is_writable = true};
    } else {
        narrow_to_allocation(address, storage);
    }
    if (heap->has_closed_blocks)
        note_closed_pages(storage);
    return true;
}

static bool is_unmapped_now(uintptr_t address)
{
    if (arch_is_tagged(address)) /* older kernels would not pass over the tag */
        return false;
    int saved_errno = errno;
    unsigned char is_resident;
    void *page = (void *)(address & -(uintptr_t)getpagesize());
    bool is_unmapped = mincore(page, 1, &is_resident) != 0 && errno == ENOMEM;
    errno = saved_errno;
    return is_unmapped;
}

static bool shares_page_with_block(uintptr_t address)
{
    struct block block;
    uintptr_t page = address & -(uintptr_t)PAGE_BYTES_MIN;
    for (uintptr_t probe = page; probe < page + PAGE_BYTES_MIN; probe += 2 * sizeof(void *))
        if (heap->find(probe, &block))
            return true;
    return false;
}

/* The allocator may have given the pages back, and something that we do not see, such as a thread's
 * stack, may have them now. */
static bool is_still_free(uintptr_t address, const struct block *block,
                          const struct mapping *mapping)
{
    unsigned char bits;
    if (lifecycle.is_under_valgrind)
        return !definedness_read((const void *)address, 1, &bits);
    if (block->is_quarantined)
        return true;
    if (heap->has_missed_blocks)
        return false;
    if (is_unmapped_now(address))
        return true;
    if (heap->allocator != ALLOCATOR_GLIBC)
        return heap->is_marked_freed(block);
    if (mapping->is_brk_heap)
        return !heap->shares_brk;
    return mapping->is_anonymous && !mapping->site && shares_page_with_block(address);
}

/* glibc unmaps its large blocks without passing our hooks. So if we saw a munmap inside one, the
 * address has belonged to another mapping since. */
static bool was_mapped_anew(uintptr_t address, const struct block *block)
{
    struct map_event event;
    return heap->allocator == ALLOCATOR_GLIBC && address != block->start &&
           mappings_last_event(address, &event) && event.change == MAP_CHANGE_UNMAPPED &&
           is_unmapped_now(address);
}

static bool find_freed(uintptr_t address, const struct mapping *mapping, struct storage *storage)
{
    struct block block;
    struct allocation allocation;
    if (!heap->find_freed(address, &block) || !is_still_free(address, &block, mapping) ||
        was_mapped_anew(address, &block))
        return false;
    from_block(&block, STORAGE_FREED, storage);
    if (allocations_find_freed(address, &allocation) && allocation.size <= block.size &&
        allocation.start >= block.start)
        add_allocation(&allocation, storage);
    return true;
}

bool storage_may_be_unmapped(const struct call *call)
{
    /* A library may claim support because of how it was built, on a host that has no GPU. */
    enum gpu_sign sign = mappings_gpu_sign();
    return sign == GPU_DRIVER ||
           (sign == GPU_RUNTIME && call && lifecycle_mpi_is_usable() && library_supports_gpus());
}

static void find_unmapped(const struct call *call, uintptr_t address, struct storage *storage)
{
    struct allocation allocation;
    struct map_event event;
    *storage = (struct storage){STORAGE_UNMAPPED, address, address + 1, .is_writable = false};
    if (allocations_find_freed(address, &allocation)) {
        storage->kind = STORAGE_FREED;
        add_allocation(&allocation, storage);
    } else if (address >= PAGE_BYTES_MIN && storage_may_be_unmapped(call)) {
        storage->kind = STORAGE_OPAQUE;
    } else if (mappings_last_event(address, &event) && event.change == MAP_CHANGE_UNMAPPED) {
        storage->freed_at = event.site;
    }
}

/* Returns whether the answer may be cached for all of the storage. It may not where heap blocks can
 * come and go. */
static bool find_in_mapping(struct call *call, uintptr_t address, struct storage *storage)
{
    struct mapping mapping = {0};
    unsigned char bits;
    enum mapping_answer answer = mappings_find(address, &mapping);
    if (!mapping.site && !mapping.is_brk_heap && storage_find_static(call, address, storage)) {
        note_closed_pages(storage);
        return true;
    }
    if (find_freed(address, &mapping, storage))
        return false;
    /* The kernel's list may leave out a mapping while other threads are changing it. */
    if (answer == MAPPING_NONE && is_unmapped_now(address)) {
        find_unmapped(call, address, storage);
        return false;
    }
    *storage = (struct storage){STORAGE_OPAQUE, address, address + 1, .is_writable = false};
    if (answer != MAPPING_FOUND)
        return false;
    /* GPU runtimes reserve device addresses as mappings without access. */
    *storage = (struct storage){
        mapping.is_device || !mapping.protection ? STORAGE_OPAQUE : STORAGE_MAPPING,
        mapping.low,
        mapping.high,
        .is_writable = mapping.protection & PROT_WRITE,
        .may_hold_blocks = mapping.is_anonymous,
        .allocator = mapping.site ? "mmap" : NULL,
        .allocated_at = mapping.site,
    };
    if (storage->kind == STORAGE_OPAQUE || narrow_to_allocation(address, storage))
        return true;
    if (lifecycle.is_under_valgrind && !definedness_read((const void *)address, 1, &bits))
        *storage = (struct storage){STORAGE_FREED, address, address, .is_writable = false};
    return !mapping.is_anonymous && storage->kind == STORAGE_MAPPING;
}

void storage_find(struct call *call, uintptr_t address, size_t bytes, struct storage *storage)
{
    struct thread_cache *cache = thread_cache_get();
    if (find_on_stack(call, address, storage))
        return;
    uint64_t changes = heap->changes;
    if (cache->recent_changes != changes)
        cache->recent_count = cache->recent_next = 0;
    cache->recent_changes = changes;
    for (unsigned i = 0; i < cache->recent_count; i++) {
        if (cache->recent[i].low <= address && address < cache->recent[i].high) {
            *storage = cache->recent[i];
            return;
        }
    }
    bool is_lasting = find_on_heap(address, bytes, storage)
                          ? storage_is_object(storage) && !storage->is_rounded
                          : find_in_mapping(call, address, storage);
    if (!is_lasting)
        return;
    cache->recent[cache->recent_next++ % RECENT_STORAGE_COUNT] = *storage;
    cache->recent_count += cache->recent_count < RECENT_STORAGE_COUNT;
}

void storage_outdate(void)
{
    struct thread_cache *cache = thread_cache_get();
    cache->recent_count = cache->recent_next = 0;
    memset(cache->frames, 0, sizeof cache->frames);
    mappings_outdate();
}
