#include "checks/rma/loads_stores.h"

#include "base/thread_block.h"
#include "checks/rma/races/races.h"
#include "checks/rma/range_scan.h"
#include "checks/rma/threads/probes.h"
#include "checks/rma/threads/threads.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/rma/order/shared_memory.h"
#include "state/rma/order/sync_objects.h"
#include "state/rma/records/pending.h"
#include "state/thread.h"

#include <errno.h>
#include <sys/param.h>

enum { KNOWN_RANGES = 8 };

static ended_loops ended; /* guarded by order_lock */

static _Thread_local struct {
    unsigned oldest[2];
    struct uniform_range known[2][KNOWN_RANGES]; /* for loads, and for stores */
    struct uniform_range of_flags;               /* which are in no shared window */
} * here;
static _Thread_local bool is_busy; /* so this is a signal handler */

/* Whose part of the window holds [low, high), or NULL. `*base` is where that part starts. */
static struct rma_target *owner_of(struct rma_window *rma, int64_t low, int64_t high, int64_t *base)
{
    *base = (intptr_t)rma->window->base;
    if (rma_window_meets(rma, low, high))
        return rma_window_self(rma);
    for (int rank = 0; rma->segments && rank < rma->window->size; rank++) {
        *base = rma->segments[rank].low;
        if (*base <= low && high <= rma->segments[rank].high)
            return rma_target(rma, rank);
    }
    return NULL;
}

/* A load may be of a flag that another rank set. */
static void note_loaded(int64_t low, int64_t high)
{
    INTERVALS_EACH (node, &rma_window_spans, low, high) {
        struct rma_window *rma = CONTAINER_OF(node, struct rma_window, span);
        int64_t base;
        const struct rma_target *owner = owner_of(rma, low, high, &base);
        if (owner)
            sync_objects_value_seen(rma, owner->rank, low - base, high - base);
    }
}

static void record_loop(const struct access_record *bare, const struct moment *moment)
{
    int64_t bytes = bare->high - bare->low;
    if (bare->kind == RECORD_READ && !bare->is_sampled && bytes <= FLAG_ARRAY_MAX_BYTES)
        note_loaded(bare->low, bare->high);
    struct access_record record = *bare;
    record.origin = lifecycle.world_rank;
    record.issued = record.done = order_event(&order_process);
    INTERVALS_EACH (node, &rma_window_spans, bare->low, bare->high) {
        struct rma_window *rma = CONTAINER_OF(node, struct rma_window, span);
        int64_t base;
        struct rma_target *owner = owner_of(rma, bare->low, bare->high, &base);
        if (!owner)
            continue;
        record.low = bare->low - base + rma_target_base(owner);
        record.high = record.low + bytes;
        record.window = rma;
        record.clock = NULL;
        races_note_local_access(&record, owner);
        if (!rma->group)
            continue;
        shared_memory_note_record(&record);
        if (moment)
            hybrid_note_window_loop(&record, owner, moment);
        record_retain(&record);
        record.clock = clock_retain(order_process.known);
        rma_history_add(owner, &record);
    }
}

void loads_stores_add_sample(const struct access_record *bare)
{
    lock_acquire(&order_lock);
    record_loop(bare, NULL);
    lock_release(&order_lock);
}

static void record_ended_loops(void)
{
    VECTOR_EACH (loop, &ended) {
        if (loop->is_in_window)
            record_loop(&loop->record, loop->moment);
        if (loop->moment)
            hybrid_note_loop(&loop->record, loop->moment);
        record_release(&loop->record);
    }
    ended.count = 0;
}

void loads_stores_record_loops(void)
{
    loops_collect(&ended);
    record_ended_loops();
    shared_memory_publish();
}

static NOINLINE bool enter_segment(uint64_t segment, const struct program_access *access)
{
    struct moment moment = {0};
    if (segment)
        moment = moment_of_access(stack_capture(access->return_address, access->frame));
    lock_acquire(&order_lock);
    bool has_table = loops_end_segment(&ended);
    record_ended_loops();
    if (has_table)
        loops_begin_segment(segment, &moment);
    lock_release(&order_lock);
    return has_table;
}

static void add_to_loop(const struct program_access *access, const struct uniform_range *range,
                        uint64_t segment)
{
    if (!loops_are_in(segment) && !enter_segment(segment, access))
        return;
    if (segment)
        probes_charge();
    lock_acquire(&order_lock);
    bool starts_loop = loops_add(access, range, &ended) && range->is_window;
    record_ended_loops();
    if (starts_loop)
        shared_memory_note_access(access);
    if (starts_loop && !access->is_store && access->size <= FLAG_MAX_BYTES)
        note_loaded((int64_t)access->address, (int64_t)(access->address + access->size));
    lock_release(&order_lock);
}

static const struct uniform_range *known_range(const struct program_access *access)
{
    uint64_t generation = uniform_range_generation;
    for (unsigned i = 0; i < KNOWN_RANGES; i++) {
        const struct uniform_range *range = &here->known[access->is_store][i];
        if (range->generation == generation && range->low <= access->address &&
            access->address + access->size <= range->high)
            return range;
    }
    return NULL;
}

static void quieten(const struct program_access *access, const struct uniform_range *range)
{
    /* Whatever its address, a flag orders threads. */
    bool is_flag = access->kind >= ACCESS_IS_VOLATILE && access->kind != ACCESS_IS_SYNC;
    if (access->probe && range->generation == uniform_range_generation &&
        !(is_flag && probes_see_threads()))
        instrumented_code->quieten(access->probe, range->low,
                                   range->high - access->size + 1 - range->low);
}

static void act(const struct program_access *access, const struct uniform_range *range,
                uint64_t segment)
{
    if (range->is_window || (range->is_recorded && segment))
        add_to_loop(access, range, segment);
    else if (!range->stays_loud || !segment)
        quieten(access, range);
}

/* In parts, if it crosses the edge of a window. */
static void explore(const struct program_access *whole, uint64_t segment)
{
    struct program_access part = *whole;
    for (uintptr_t end = whole->address + whole->size; part.address < end;
         part.address += part.size) {
        struct uniform_range range = range_scan_windows(part.address);
        part.size = MIN(range.high, end) - part.address;
        if (part.size != whole->size)
            part.probe = NULL;
        range_scan_pending_buffers(&part, &range);
        if (segment && !range.is_window) {
            probes_narrow(&range, &part);
            /* Where a part ends matters only at the edge of a window or of a recorded buffer. */
            if (range.is_recorded && range.high < part.address + part.size) {
                part.size = range.high - part.address;
                part.probe = NULL;
            }
            range.high = MAX(range.high, part.address + part.size);
        }
        here->known[part.is_store][here->oldest[part.is_store]++ % KNOWN_RANGES] = range;
        act(&part, &range, segment);
    }
}

/* Between ranks, through a shared window. */
static void synchronise(const struct program_access *access)
{
    struct uniform_range *range = &here->of_flags;
    if (range->generation == uniform_range_generation && range->low <= access->address &&
        access->address < range->high) {
        quieten(access, range);
        return;
    }
    struct uniform_range found = range_scan_windows(access->address);
    lock_acquire(&order_lock);
    bool is_shared = shared_memory_note_access(access);
    lock_release(&order_lock);
    if (is_shared)
        return;
    /* A fence concerns any shared window, so its range must not be taken from another address. */
    found.low = MAX(found.low, MIN(access->address, 1));
    *range = found;
    quieten(access, range);
}

static void start_threads(const struct program_access *access)
{
    probes_start_threads(access);
    lock_acquire(&order_lock);
    loads_stores_collect();
    lock_release(&order_lock);
}

static void take_access(const struct program_access *access, uint64_t segment)
{
    const struct uniform_range *range = access->kind < ACCESS_IS_SYNC ? known_range(access) : NULL;
    if (range) {
        act(access, range, segment);
        return;
    }
    if (!PEEK(loads_stores_are_watched))
        loads_stores_are_watched = true;
    if (access->kind < ACCESS_IS_SYNC)
        explore(access, segment);
    else if (access->kind == ACCESS_STARTS_THREADS)
        start_threads(access);
    else if (access->kind <= ACCESS_WILL_WRITE_FLAG)
        synchronise(access);
    else
        quieten(access,
                &(struct uniform_range){0, INTPTR_MAX, .generation = uniform_range_generation});
}

static void on_access(const struct program_access *access)
{
    if (is_busy)
        return;
    uint64_t segment = 0;
    if (UNLIKELY(PEEK(instrumented_code->has_threads))) {
        is_busy = true;
        segment = probes_take_order(access);
        is_busy = false;
    }
    /* A reduction's function, for one, is meant to touch what MPI owns. */
    const struct thread *thread = this_thread;
    if ((thread && (thread->current || thread->suspended || thread->is_inside_mpi)) ||
        access->address > INTPTR_MAX / 2 || access->size > INTPTR_MAX / 2 ||
        (loops_are_in(segment) && loops_extend(access)))
        return;
    if (!THREAD_BLOCK(here)) {
        rank_note_unchecked(RULES(RULE_RMA_RACE, RULE_BUFFER_IN_USE),
                            "the loads and stores of a thread", "out of memory");
        return;
    }
    is_busy = true;
    int saved_errno = errno;
    take_access(access, segment);
    errno = saved_errno;
    is_busy = false;
}

static void on_unload(void)
{
    /* The process may be exiting from under the lock, at a finding. */
    if (!lock_try(&order_lock))
        return;
    loads_stores_collect();
    lock_release(&order_lock);
}

void loads_stores_connect(struct instrument_link *link)
{
    static const struct probe_handlers handlers = {on_access, on_unload};
    instrumented_code = link;
    trails_are_wanted = trails_are_wanted || link->has_threads;
    link->handlers = &handlers;
    link->wake_probes();
}
