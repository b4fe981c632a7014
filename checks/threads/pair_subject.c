/* Whether two uses of one address or record would be uses of one object in every run. */
#include "checks/threads/pairs.h"

#include "base/elf_object.h"
#include "base/files.h"
#include "base/names.h"
#include "state/bindings.h"
#include "state/memory/sites.h"
#include "symbols/place.h"

#include <sys/auxv.h>

/* No mapping lies this close below the top of the first thread's stack. */
enum { STACK_GAP_BYTES = 128 << 20 };

static bool is_in_openmp_runtime(const void *code)
{
    const char *name = path_name(place_of_frame(code).path);
    return text_starts_with(name, "libgomp") || text_starts_with(name, "libomp") ||
           text_starts_with(name, "libiomp");
}

/* What is made inside a parallel region may be made once by each thread, for itself. */
static bool is_outside_regions(const struct stack *stack)
{
    if (!stack || stack->depth == STACK_MAX_DEPTH)
        return false;
    for (unsigned index = 0; index < stack->depth; index++)
        if (is_in_openmp_runtime(stack->frames[index]))
            return false;
    return true;
}

bool pair_shares_memory(const struct task_event *other, const struct task_event *now,
                        uintptr_t address)
{
    bool is_alone = is_one_thread(other, now);
    if (is_alone && address >= (uintptr_t)__builtin_frame_address(0) &&
        (!task_thread->region_frame || address < (uintptr_t)task_thread->region_frame))
        return false;
    if (getauxval(AT_RANDOM) - address < STACK_GAP_BYTES)
        return true;
    struct block block;
    if (heap->find(address, &block) && block.allocated_at)
        /* A runtime keeps the variables of one task after another in a block of its own. */
        return is_alone ? block.allocated_at & SITE_IS_STACK &&
                              is_outside_regions(site_stack(block.allocated_at))
                        : !is_in_openmp_runtime(site_address(block.allocated_at));
    return *place_of_frame((const void *)address).path ||
           (!is_alone && heap->allocator != ALLOCATOR_UNHOOKED && !heap->has_missed_blocks &&
            !heap->has_stopped);
}

/* A thread-local variable may name the part of an array, or the object, that is this thread's. */
static bool may_use_thread_locals(const struct thread_call *call)
{
    return (call->event.origin.kind >= TASK_REGION &&
            elf_has_thread_locals(call->event.origin.site)) ||
           (call->stack->depth > 0 && !bindings_contain(call->stack->frames[0]) &&
            elf_has_thread_locals(call->stack->frames[0]));
}

bool pair_shares_subject(const struct pair *pair, const struct pair_search *search)
{
    const struct object *object = search->object;
    bool is_memory = search->use.kind <= USE_WRITE;
    if (is_memory && !pair_shares_memory(&pair->other.event, &pair->now.event, pair->address))
        return false;
    if (!is_one_thread(&pair->other.event, &pair->now.event) || (!is_memory && !object))
        return true;
    return (is_memory || object->name || is_outside_regions(object->created_at)) &&
           !may_use_thread_locals(&pair->other) && !may_use_thread_locals(&pair->now);
}
