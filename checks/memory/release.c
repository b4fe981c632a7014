#include "checks/memory/release.h"

#include "base/lock.h"
#include "checks/memory/describe.h"
#include "checks/memory/held.h"
#include "checks/memory/memory.h"
#include "checks/report.h"
#include "state/datatype/intersection.h"
#include "state/lifecycle.h"
#include "state/memory/allocations.h"
#include "state/memory/locals.h"
#include "state/memory/sites.h"
#include "state/memory/thread_cache.h"
#include "state/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>

enum { HELD_BACK_MAX = 1024 };

static const char *const release_names[] = {
    [RELEASE_FREE] = "free",
    [RELEASE_REALLOC] = "realloc",
    [RELEASE_DELETE] = "delete",
    [RELEASE_DELETE_ARRAY] = "delete[]",
    [RELEASE_MUNMAP] = "munmap",
    [RELEASE_MREMAP] = "mremap",
    [RELEASE_FREE_MEM] = "MPI_Free_mem",
};

static const struct {
    const char *allocator, *releaser;
} block_names[] = {
    [BLOCK_FORGOTTEN] = {"the heap", "free or delete"},
    [BLOCK_MALLOC] = {"malloc", "free"},
    [BLOCK_NEW] = {"new", "delete"},
    [BLOCK_NEW_ARRAY] = {"new[]", "delete[]"},
};

/* Memory that was released too early stays, so that MPI does not corrupt the heap through it. */
static struct lock held_back_lock;
static struct release held_back[HELD_BACK_MAX];
static unsigned held_back_count;

static _Thread_local bool is_checking;
static atomic_bool has_suppressed_mismatch;

struct hold_search {
    uintptr_t low, high;
    bool is_held, is_found;
    struct pending_buffer first; /* a copy, of one that has not been reported */
};

static bool take_hold(struct pending_buffer *pending_buffer, void *context)
{
    struct hold_search *search = context;
    if (!region_intersects_range(pending_buffer->region, search->low, search->high, NULL))
        return true;
    if (!search->is_found && !pending_buffer->is_reported && !pending_buffer->is_gone) {
        search->first = *pending_buffer;
        search->is_found = true;
    }
    search->is_held = pending_buffer->is_gone = pending_buffer->is_reported = true;
    return true;
}

static struct finding *release_finding(const struct release *release, enum rule rule)
{
    if (release->kind == RELEASE_FREE_MEM)
        return call_finding(this_thread->current, rule);
    return finding_begin(rule, NULL, stack_capture(release->return_address, release->frame));
}

static COLD void report_in_use(const struct release *release,
                               const struct pending_buffer *pending_buffer, heap_site allocated_at)
{

    bool is_fortran = layout_at(release->return_address)->is_fortran;
    struct finding *finding = release_finding(release, RULE_FREED_IN_USE);
    if (!finding)
        return;
    char text[PENDING_TEXT_SIZE];
    finding_message(finding, "%s releases %s", release_names[release->kind],
                    held_reason(pending_buffer, text));
    finding_detail(finding, "%s: %zu bytes at %p", pending_buffer->parameter,
                   (size_t)(pending_buffer->high - pending_buffer->low),
                   (void *)pending_buffer->low);
    held_relate(finding, pending_buffer);
    finding_related(finding, "allocated here", THIS_RANK, site_stack(allocated_at));
    if (pending_buffer->kind == PENDING_WINDOW)
        finding_help(finding, "call MPI_Win_free, or MPI_Win_detach, first");
    else if (pending_buffer->kind == PENDING_BSEND_BUFFER)
        finding_help(finding, "call MPI_Buffer_detach first");
    else if (is_fortran)
        finding_help(finding, "complete the operation first; " FORTRAN_TEMPORARY_HELP);
    finding_emit(finding);
}

/* Returns whether MPI holds any of it. */
static bool check_holds(const struct release *release, heap_site allocated_at)
{
    struct hold_search search = {.low = release->start, .high = release->start + release->size};
    pending_visit(search.low, search.high, take_hold, &search);
    if (search.is_found)
        report_in_use(release, &search.first, allocated_at);
    return search.is_held;
}

static COLD void report_mismatch(const struct release *release, const char *allocator,
                                 const char *releaser, heap_site allocated_at)
{
    struct finding *finding = release_finding(release, RULE_ALLOCATOR_MISMATCH);
    if (!finding)
        return;
    finding_message(finding, "%s releases memory that came from %s", release_names[release->kind],
                    allocator);
    finding_related(finding, "allocated here", THIS_RANK, site_stack(allocated_at));
    finding_help(finding, "release it with %s", releaser);
    if (finding_is_suppressed(finding))
        has_suppressed_mismatch = true;
    finding_emit(finding);
}

static void report_wrong_for_allocation(const struct release *release,
                                        const struct allocation *allocation)
{
    report_mismatch(release, allocation->function->row_name,
                    allocation->is_window ? "MPI_Win_free" : "MPI_Free_mem",
                    allocation->allocated_at);
}

static bool are_in_one_object(const void *a, const void *b)
{
    Dl_info first, second;
    return dladdr(a, &first) && dladdr(b, &second) && first.dli_fbase == second.dli_fbase;
}

static bool is_wrong_for_block(const struct release *release)
{
    const struct block *block = release->block;
    enum block_kind expected = release->kind == RELEASE_DELETE         ? BLOCK_NEW
                               : release->kind == RELEASE_DELETE_ARRAY ? BLOCK_NEW_ARRAY
                                                                       : BLOCK_MALLOC;
    if (!block || block->kind == BLOCK_FORGOTTEN || block->kind == expected)
        return false;
    /* An object with a private C++ runtime has operators that we see only as malloc and free. */
    return (block->kind != BLOCK_MALLOC && expected != BLOCK_MALLOC) ||
           are_in_one_object(site_address(block->allocated_at), release->return_address);
}

static bool note_any_hold(struct pending_buffer *pending_buffer, void *context)
{
    const struct release **release = context;
    if (region_intersects_range(pending_buffer->region, (*release)->start,
                                (*release)->start + (*release)->size, NULL))
        *release = NULL;
    return *release;
}

static bool take_finished_release(struct release *finished)
{
    bool is_found = false;
    lock_acquire(&held_back_lock);
    for (unsigned i = 0; i < held_back_count && !is_found; i++) {
        const struct release *unheld = &held_back[i];
        pending_visit(unheld->start, unheld->start + unheld->size, note_any_hold, &unheld);
        is_found = unheld;
        if (is_found) {
            *finished = held_back[i];
            held_back[i] = held_back[--held_back_count];
        }
    }
    lock_release(&held_back_lock);
    return is_found;
}

/* Each one completes the earlier ones that MPI has let go of, so a loop does not pile them up. */
static bool hold_back(const struct release *release)
{
    if (!release->block && release->kind != RELEASE_MUNMAP)
        return false;
    for (struct release finished; take_finished_release(&finished);) {
        if (finished.kind == RELEASE_MUNMAP)
            munmap((void *)finished.start, finished.size);
        else
            heap->discard(finished.start);
    }
    lock_acquire(&held_back_lock);
    bool has_room = held_back_count < HELD_BACK_MAX;
    if (has_room)
        held_back[held_back_count++] = *release;
    lock_release(&held_back_lock);
    return has_room;
}

static bool check_release(const struct release *release)
{
    const struct block *block = release->block;
    struct allocation allocation;
    if (allocations_find(release->start, &allocation)) {
        report_wrong_for_allocation(release, &allocation);
        /* The allocator would abort on a pointer that it never returned. That must not be hidden
         * from a user who is not shown the finding. */
        if (allocation.is_window || !block)
            return !rule_enabled(RULE_ALLOCATOR_MISMATCH) || has_suppressed_mismatch;
        allocations_remove(allocation.start, (heap_site)release->return_address);
        return true;
    }
    if (check_holds(release, block ? block->allocated_at : 0))
        return !hold_back(release);
    if (is_wrong_for_block(release))
        report_mismatch(release, block_names[block->kind].allocator,
                        block_names[block->kind].releaser, block->allocated_at);
    return true;
}

/* MPI_Finalize may have released it, and the program may have got the address again since. */
static bool is_from_mpi(const struct release *release)
{
    struct allocation allocation;
    if (release->kind == RELEASE_MUNMAP || release->kind == RELEASE_MREMAP ||
        !allocations_find(release->start, &allocation) || allocation.start != release->start)
        return false;
    return release->block ? release->block->allocated_at == allocation.allocated_at
                          : !heap->has_missed_blocks;
}

bool memory_allow_release(const struct release *release)
{
    struct thread *thread = this_thread;
    bool is_running = lifecycle.phase == WORLD_RUNNING || lifecycle.open_sessions > 0;
    if (is_checking || (thread && thread->is_inside_mpi))
        return true;
    /* Once MPI has ended it holds nothing, and only the memory that it gave out is left. */
    if (!is_running && !is_from_mpi(release))
        return true;
    int saved_errno = errno;
    is_checking = true;
    if (thread)
        POKE(thread->is_inside_mpi, true);
    bool is_allowed = check_release(release);
    if (thread)
        POKE(thread->is_inside_mpi, false);
    is_checking = false;
    errno = saved_errno;
    return is_allowed;
}

static COLD void report_not_from_alloc_mem(struct call *call, const struct release *release)
{
    struct allocation allocation;
    struct block block;
    struct storage storage;
    bool is_block = heap->find(release->start, &block);
    if (is_block && !block.is_library && !allocations_find(release->start, &allocation)) {
        report_mismatch(release, block_names[block.kind].allocator,
                        block_names[block.kind].releaser, block.allocated_at);
        return;
    }
    struct finding *finding = call_finding(call, RULE_ALLOCATOR_MISMATCH);
    if (!finding)
        return;
    char text[STORAGE_TEXT_SIZE];
    if (allocations_find_freed(release->start, &allocation) && allocation.start == release->start) {
        finding_message(finding, "MPI_Free_mem releases memory that was released before");
        storage = (struct storage){.kind = STORAGE_FREED,
                                   .allocated_at = allocation.allocated_at,
                                   .freed_at = allocation.freed_at};
    } else {
        storage_find(call, release->start, 0, &storage);
        finding_message(finding,
                        "MPI_Free_mem is given a pointer that MPI_Alloc_mem did not return");
        finding_detail(finding, "base: in %s", describe_storage(&storage, text));
    }
    describe_history(finding, &storage);
    finding_emit(finding);
}

void release_check_free_mem(struct call *call, uintptr_t start)
{
    struct release release = {
        .kind = RELEASE_FREE_MEM, .start = start, .return_address = call->return_address};
    struct allocation allocation;
    if (!allocations_find(start, &allocation) || allocation.start != start) {
        if (allocations_are_complete() && thread_cache_get())
            report_not_from_alloc_mem(call, &release);
    } else if (allocation.is_window) {
        report_wrong_for_allocation(&release, &allocation);
    } else {
        release.size = allocation.size;
        check_holds(&release, allocation.allocated_at);
        allocations_remove(start, site_of_stack(call_stack(call)));
    }
}
