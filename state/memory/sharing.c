#include "state/memory/sharing.h"

#include "base/arch/processor.h"
#include "base/elf_object.h"
#include "base/macros.h"
#include "state/memory/allocations.h"
#include "state/order/task.h"

#include <sys/param.h>
#include <unistd.h>

extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier): the loader's */

static const uintptr_t MAX_STACK_BYTES = (uintptr_t)1 << 30;
enum { NEAR_FRAME_BYTES = 16 << 10 };

static _Atomic uintptr_t shared_stack_low = UINTPTR_MAX;

void memory_share_stack_above(const void *frame)
{
    static _Thread_local enum { UNKNOWN, IS_FIRST, IS_OTHER } thread;
    if (thread == UNKNOWN)
        thread = gettid() == getpid() ? IS_FIRST : IS_OTHER;
    /* libgomp runs a team's last tasks after the thread has left the region's own code. */
    if (task_thread && (task_thread->region_frame || task_thread->task->frame))
        frame = task_thread->region_frame ? task_thread->region_frame : task_thread->task->frame;
    if (thread == IS_FIRST && (uintptr_t)__libc_stack_end - (uintptr_t)frame < MAX_STACK_BYTES)
        POKE(shared_stack_low, (uintptr_t)frame);
}

static bool narrow(struct interval *range, uintptr_t low, uintptr_t high)
{
    *range = (struct interval){MAX(range->low, low), MIN(range->high, high)};
    return true;
}

static bool is_static(uintptr_t address, struct interval *range)
{
    struct elf_object object;
    if (!elf_object_at(&object, (const void *)address))
        return false;
    for (const ElfW(Phdr) *segment = object.segments;
         segment < object.segments + object.segment_count; segment++) {
        uintptr_t low = object.base + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && address - low < segment->p_memsz)
            return narrow(range, low, low + segment->p_memsz);
    }
    return false;
}

bool memory_is_shared(uintptr_t address, struct interval *range)
{
    struct block block;
    struct allocation allocation;
    uintptr_t stack_low = PEEK(shared_stack_low), stack_high = (uintptr_t)__libc_stack_end;
    if (stack_low <= address && address < stack_high)
        return narrow(range, stack_low, stack_high);
    if (!heap->has_stopped && heap->find(address, &block) && block.size > 0) {
        heap->watch(&block, 0);
        return narrow(range, block.start, block.start + block.size);
    }
    if (address - (uintptr_t)THIS_FRAME > NEAR_FRAME_BYTES) {
        if (allocations_find(address, &allocation))
            return narrow(range, allocation.start, allocation.start + allocation.size);
        if (is_static(address, range))
            return true;
    }
    uintptr_t page = address - address % PAGE_BYTES_MIN;
    narrow(range, page,
           address < stack_low ? MIN(page + PAGE_BYTES_MIN, stack_low) : page + PAGE_BYTES_MIN);
    return false;
}
