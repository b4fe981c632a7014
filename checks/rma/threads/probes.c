/* A store may race with an MPI call that is still to come, so any memory may matter. But to record
 * it all would slow a program tenfold. So each thread records all shared memory only at first, and
 * then just the buffers that calls have used while threads were at work. Loops use them again. */
#include "checks/rma/threads/probes.h"

#include "state/memory/sharing.h"
#include "state/order/messages.h"
#include "state/rma/threads/log.h"

#include <sys/param.h>

enum { FIRST_ACCESSES = 4 << 20, COST_OF_SLOW_ACCESS = 64, COST_OF_REGION = 1024 };
enum { MAX_VISITS = 64 };

static atomic_bool has_buffers;
static _Thread_local uint32_t spent;
/* A probe runs before its load, so the store that the load will see may not have released yet. */
static _Thread_local struct {
    bool is_due;
    uint64_t key;
} late_acquire;

static void charge(uint32_t cost)
{
    if (spent < FIRST_ACCESSES && (spent += cost) >= FIRST_ACCESSES)
        uniform_range_generation++;
}

void probes_start_threads(const struct program_access *access)
{
    bool is_first = !atomic_exchange(&instrumented_code->has_threads, true);
    trails_are_wanted = true;
    charge(COST_OF_REGION);
    memory_share_stack_above(access->frame);
    if (is_first || spent < FIRST_ACCESSES || PEEK(has_buffers))
        uniform_ranges_expire();
}

void probes_charge(void)
{
    charge(COST_OF_SLOW_ACCESS);
}

/* Through a flag in a window, or one that a fence guards, another rank may pass order on. */
static bool may_reach_other_ranks(uintptr_t flag)
{
    return flag < __atomic_load_n(&rma_windows_bounds.high, __ATOMIC_RELAXED) &&
           (!flag || flag >= __atomic_load_n(&rma_windows_bounds.low, __ATOMIC_RELAXED));
}

static void release(uintptr_t flag)
{
    task_release(flag);
    if (may_reach_other_ranks(flag))
        task_release((uintptr_t)&messages_outside);
}

static void acquire(uintptr_t flag)
{
    task_acquire(flag, ORDER_LOOSE);
    if (may_reach_other_ranks(flag))
        task_acquire((uintptr_t)&messages_outside, ORDER_LOOSE);
}

void probes_settle(void)
{
    if (LIKELY(!late_acquire.is_due))
        return;
    late_acquire.is_due = false;
    acquire(late_acquire.key);
}

uint64_t probes_take_order(const struct program_access *access)
{
    if (!tasks_are_concurrent())
        return 0;
    const struct task_thread *thread = task_thread ? task_thread : task_thread_self();
    if (!thread || thread->is_busy)
        return 0;
    charge(1);
    /* Clang gives a volatile load a plain probe too, which also comes before it. */
    bool is_still_due = late_acquire.is_due && access->address == late_acquire.key;
    probes_settle();
    late_acquire.is_due = is_still_due;
    bool is_volatile = access->kind == ACCESS_IS_VOLATILE;
    if (access->kind == ACCESS_WILL_WRITE_FLAG || (is_volatile && access->is_store)) {
        release(access->address);
    } else if (is_volatile || access->kind == ACCESS_WILL_READ_FLAG ||
               access->kind == ACCESS_HAS_READ_FLAG) {
        acquire(access->address);
        late_acquire.is_due = access->kind != ACCESS_HAS_READ_FLAG;
        late_acquire.key = access->address;
    }
    return (uint64_t)thread->serial << 44 ^ (2 * thread->changes + task_may_know_thread(thread));
}

struct narrowing {
    struct uniform_range *range;
    uintptr_t address;
    unsigned visits;
};

/* False once the address is known to lie in a buffer. Buffers come from below, so where there are
 * many, it saves time to give up the far end. */
static bool exclude(struct narrowing *narrowing, uintptr_t low, uintptr_t high)
{
    struct uniform_range *range = narrowing->range;
    range->is_recorded = low <= narrowing->address && narrowing->address < high;
    if (range->is_recorded) {
        range->low = MAX(range->low, low);
        range->high = MIN(range->high, high);
    } else if (high <= narrowing->address) {
        range->low = MAX(range->low, high);
        if (++narrowing->visits > MAX_VISITS)
            range->low += (narrowing->address - range->low) / 2;
    } else {
        range->high = MIN(range->high, low);
    }
    return !range->is_recorded;
}

static void narrow_to_buffers(struct uniform_range *range, const struct program_access *access)
{
    struct narrowing narrowing = {range, access->address, 0};
    lock_acquire(&order_lock);
    THREAD_LOG_EACH (logged, SPACE_OF_MEMORY, range->low, range->high)
        if (logged->space == SPACE_OF_MEMORY && logged->record.source == SOURCE_BUFFER &&
            !logged->is_private && (access->is_store || record_writes(&logged->record)) &&
            !exclude(&narrowing, logged->record.low, logged->record.high))
            break;
    lock_release(&order_lock);
    recent_lock();
    for (enum use_kind kind = access->is_store ? USE_READ : USE_WRITE;
         kind <= USE_WRITE && !range->is_recorded; kind++)
        RECENT_EACH (recent, recent_search_memory(kind, range->low, range->high))
            if (!recent->use.is_handle && !exclude(&narrowing, recent->node.low, recent->node.high))
                break;
    recent_unlock();
}

void probes_narrow(struct uniform_range *range, const struct program_access *access)
{
    bool is_early = spent < FIRST_ACCESSES;
    probes_charge();
    if (!is_early && PEEK(has_buffers))
        narrow_to_buffers(range, access);
    if (!is_early && !range->is_recorded)
        return;
    struct interval object = {range->low, range->high};
    range->is_recorded = memory_is_shared(access->address, &object);
    /* Another thread's next access through this probe may be to shared memory. */
    range->stays_loud = is_early;
    range->low = object.low;
    range->high = object.high;
}

void probes_watch_new_buffer(void)
{
    if (!probes_see_threads())
        return;
    POKE(has_buffers, true);
    uniform_ranges_expire();
}
