/* The hooks for mmap and related calls. Each change goes into a ring buffer, which the back end
 * reads when it needs to. */
#include "interpose/allocator/blocks.h"
#include "interpose/allocator/next.h"
#include "interpose/allocator/tracking.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RING_LENGTH = 1024 };

static struct slot {
    _Atomic uint64_t number_after; /* 0 while it is being written */
    _Atomic enum map_change change;
    atomic_int protection;
    atomic_bool is_anonymous, is_plain;
    _Atomic uintptr_t low, high;
    _Atomic heap_site site;
} ring[RING_LENGTH];

static bool is_mpi_process(void)
{
    return tracking.heap.map_event != NULL;
}

static void note_mapping(enum map_change change, const void *start, size_t size, int protection,
                         bool is_anonymous, bool is_plain, const void *return_address)
{
    size_t page_bytes = getpagesize();
    uint64_t number = tracking.heap.map_event_count++;
    struct slot *slot = &ring[number % RING_LENGTH];
    slot->number_after = 0;
    slot->change = change;
    slot->protection = protection;
    slot->is_anonymous = is_anonymous;
    slot->is_plain = is_plain;
    slot->low = (uintptr_t)start;
    slot->high = (uintptr_t)start + ((size + page_bytes - 1) & -page_bytes);
    slot->site = (heap_site)return_address;
    slot->number_after = number + 1;
    tracking.heap.changes++;
}

static void note(enum map_change change, const void *start, size_t size, const void *return_address)
{
    note_mapping(change, start, size, PROT_NONE, false, false, return_address);
}

bool mappings_event(uint64_t number, struct map_event *event)
{
    const struct slot *slot = &ring[number % RING_LENGTH];
    if (slot->number_after != number + 1)
        return false;
    *event = (struct map_event){slot->change, slot->protection, slot->is_anonymous, slot->is_plain,
                                slot->low,    slot->high,       slot->site};
    return slot->number_after == number + 1;
}

/* The program has replaced or dropped pages of a heap block, and so knows what they hold. */
static void pages_changed(const void *start)
{
    struct block block;
    if (tracking_is_active() && blocks_find((uintptr_t)start, &block) && block.has_fresh_pages) {
        blocks_forget_fresh_pages(&block);
        tracking.heap.changes++;
    }
}

static bool allows(enum release_kind kind, const void *start, size_t size, struct caller caller)
{
    struct release release = {kind, (uintptr_t)start,      size,
                              NULL, caller.return_address, caller.frame};
    return tracking_allows(&release);
}

/* UCX tries its own hooks on a segment when it is loaded, before any MPI call. LLVM's and Intel's
 * OpenMP runtimes map one to find out whether they were loaded twice. */
static void note_shared(const void *code)
{
    Dl_info caller;
    if (tracking_is_inside_mpi() ||
        (dladdr(code, &caller) &&
         (strstr(caller.dli_fname, "/libucm") || strstr(caller.dli_fname, "/libomp") ||
          strstr(caller.dli_fname, "/libiomp"))))
        return;
    tracking.heap.shared_mapping_count++;
}

HOOK void *hook_shmat(int id, const void *wanted, int flags)
{
    note_shared(__builtin_return_address(0));
    return NEXT(shmat)(id, wanted, flags);
}

HOOK sem_t *hook_sem_open(const char *name, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    unsigned value = flags & O_CREAT ? va_arg(arguments, unsigned) : 0;
    va_end(arguments);
    note_shared(__builtin_return_address(0));
    return NEXT(sem_open)(name, flags, mode, value);
}

static bool is_regular(int file)
{
    struct stat status;
    int saved_errno = errno;
    bool is_known = fstat(file, &status) == 0;
    errno = saved_errno;
    return is_known && S_ISREG(status.st_mode);
}

HOOK void *hook_mmap(void *wanted, size_t size, int protection, int flags, int file, off_t offset)
{
    void *start = NEXT(mmap)(wanted, size, protection, flags, file, offset);
    if (flags & MAP_SHARED && !(flags & MAP_ANONYMOUS) && protection & PROT_WRITE)
        note_shared(__builtin_return_address(0));
    if (start == MAP_FAILED || !is_mpi_process())
        return start;
    bool is_anonymous = flags & MAP_ANONYMOUS && !(flags & MAP_SHARED);
    note_mapping(MAP_CHANGE_MAPPED, start, size, protection, is_anonymous,
                 flags & MAP_ANONYMOUS || is_regular(file), __builtin_return_address(0));
    if (flags & MAP_FIXED)
        pages_changed(start);
    return start;
}

HOOK int hook_munmap(void *start, size_t size)
{
    if (!is_mpi_process())
        return NEXT(munmap)(start, size);
    if (!allows(RELEASE_MUNMAP, start, size, CALLER))
        return 0;
    note(MAP_CHANGE_UNMAPPED, start, size, __builtin_return_address(0));
    return NEXT(munmap)(start, size);
}

HOOK void *hook_mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    void *start = NEXT(mremap)(old, old_size, size, flags, wanted);
    if (start == MAP_FAILED || !is_mpi_process())
        return start;
    /* Only now is it known whether the pages moved, so they cannot be kept. */
    size_t staying = start != old ? 0 : MIN(size, old_size);
    if (staying < old_size) {
        allows(RELEASE_MREMAP, (char *)old + staying, old_size - staying, CALLER);
        note(MAP_CHANGE_UNMAPPED, (char *)old + staying, old_size - staying,
             __builtin_return_address(0));
    }
    note(MAP_CHANGE_PROTECTED, start, size, __builtin_return_address(0));
    return start;
}

HOOK int hook_mprotect(void *start, size_t size, int protection)
{
    int result = NEXT(mprotect)(start, size, protection);
    if (result != 0 || !is_mpi_process())
        return result;
    if (protection == PROT_NONE && tracking_is_active() &&
        blocks_find((uintptr_t)start, &(struct block){0}))
        tracking.heap.has_closed_blocks = true;
    note(MAP_CHANGE_PROTECTED, start, size, __builtin_return_address(0));
    return result;
}

HOOK void *hook_sbrk(intptr_t increment)
{
    if (increment > 0 && tracking_is_active() && !tracking_is_inside_mpi())
        tracking.heap.shares_brk = true;
    return NEXT(sbrk)(increment);
}

HOOK int hook_madvise(void *start, size_t size, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_FREE)
        pages_changed(start);
    return NEXT(madvise)(start, size, advice);
}
