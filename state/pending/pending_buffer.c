#include "state/pending/pending_buffer.h"

#include "base/lock.h"
#include "base/pool.h"
#include "report/rank.h"
#include "state/datatype/intersection.h"
#include "state/pending/scattered.h"

#include <pthread.h>

/* Up to this many, looking at each is quicker than a tree. */
enum { FEW_UNSORTED = 16 };

/* Most buffers are runs that no search comes near. So a run enters the tree only when one does. */
static struct index {
    /* They only widen until the index is empty, so a search may test them without the lock. */
    _Atomic uintptr_t low, high;
    size_t count, unsorted_count;
    struct pending_buffer *unsorted; /* the newest first */
    struct intervals runs;
    struct scattered scattered;
} indexes[USAGE_COUNT];

static atomic_uint usages_present;
static atomic_size_t on_stack_count;
static struct pool pending_pool;
static struct lock index_lock = {.may_favour = true};
/* Our own calls to free() come back here through the allocator's hooks. */
static _Thread_local bool is_in_index;

static inline void index_enter(void)
{
    is_in_index = true;
    lock_acquire(&index_lock);
}

static inline void index_leave(void)
{
    lock_release(&index_lock);
    is_in_index = false;
}

/* A forked child calls free() too, and must not inherit the lock from another thread. */
__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(index_enter, index_leave, index_leave);
}

static enum buffer_usage usage_of(enum pending_kind kind, bool is_rma, enum access access)
{
    if (kind != PENDING_OPERATION)
        return kind == PENDING_WINDOW ? USAGE_WINDOW : USAGE_BSEND_BUFFER;
    if (is_rma)
        return access & ACCESS_WRITE ? USAGE_RMA_WRITTEN : USAGE_RMA_READ;
    return access & ACCESS_WRITE ? USAGE_WRITTEN : USAGE_READ;
}

static COLD struct pending_buffer *give_up(void)
{
    index_leave();
    rank_note_unchecked(RULES(RULE_BUFFER_OVERLAP, RULE_BUFFER_IN_USE, RULE_FREED_IN_USE),
                        "the buffers of pending operations", "out of memory");
    return NULL;
}

static inline void index_add(struct index *index, struct pending_buffer *pending, uintptr_t high,
                             bool is_run)
{
    pending->is_run = is_run;
    pending->high = high;
    if (high > PEEK(index->high))
        POKE(index->high, high);
    if (LIKELY(is_run)) {
        pending_list_add(&index->unsorted, pending);
        index->unsorted_count++;
    } else {
        scattered_add(&index->scattered, pending);
    }
}

static NOINLINE void remove_from_tree(struct index *index, struct pending_buffer *pending)
{
    if (pending->is_run)
        intervals_remove(&index->runs, &pending->node);
    else
        scattered_remove(&index->scattered, pending);
    pending->node.reach = 0;
}

static inline void index_remove(struct index *index, struct pending_buffer *pending)
{
    if (LIKELY(pending->is_run && pending->list_link)) {
        pending_list_remove(pending);
        index->unsorted_count--;
    } else {
        remove_from_tree(index, pending);
    }
}

/* What a new buffer's record is made from, besides its call. */
struct entry {
    enum pending_kind kind;
    enum access access;
    const char *parameter;
    struct region region;
    uintptr_t low, high;
    bool is_rma, is_run;
};

static ALWAYS_INLINE struct pending_buffer *add(struct pending_buffer **owner, struct call *call,
                                                struct entry entry)
{
    const struct stack *stack = call_stack(call);
    unsigned usage = usage_of(entry.kind, entry.is_rma, entry.access);
    bool may_be_on_stack = entry.low >= (uintptr_t)call->frame;

    index_enter();
    struct pending_buffer *pending = pool_take(&pending_pool, sizeof *pending);
    if (UNLIKELY(!pending))
        return give_up();
    /* Field by field, since half of the record is seldom used. */
    pending->next = *owner;
    pending->region = entry.region;
    pending->function = call->function;
    pending->stack = stack;
    pending->parameter = entry.parameter;
    pending->thread = call->thread;
    pending->kind = (uint8_t)entry.kind;
    pending->access = (uint8_t)entry.access;
    pending->usage = (uint8_t)usage;
    pending->is_rma = entry.is_rma;
    pending->is_partitioned = pending->is_reported = pending->is_gone = false;
    pending->has_checksum = false;
    pending->may_be_on_stack = may_be_on_stack;
    pending->frame_slot = NULL;
    pending->poison = NULL;
    pending->low = entry.low;
    pending->watch.length = 0;
    POKE(pending->is_resting, false);

    struct index *index = &indexes[usage];
    if (index->count++ == 0) {
        POKE(index->low, entry.low);
        POKE(usages_present, PEEK(usages_present) | USAGE_BIT(usage));
    } else if (entry.low < PEEK(index->low)) {
        POKE(index->low, entry.low);
    }
    if (may_be_on_stack)
        POKE(on_stack_count, PEEK(on_stack_count) + 1);
    index_add(index, pending, entry.high, entry.is_run);
    index_leave();

    datatype_retain(entry.region.type);
    return *owner = pending;
}

NOINLINE struct pending_buffer *pending_buffer_add(struct pending_buffer **owner,
                                                   enum pending_kind kind, struct call *call,
                                                   const char *parameter, struct region region,
                                                   enum access access)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high))
        return NULL;
    bool is_rma = call->function->descriptor == DESCRIPTOR_RMA_ACCESS;
    return add(
        owner, call,
        (struct entry){kind, access, parameter, region, low, high, is_rma, region_is_run(region)});
}

struct pending_buffer *pending_buffer_add_run(struct pending_buffer **owner, struct call *call,
                                              const struct buffer *buffer, uintptr_t low,
                                              uintptr_t high)
{
    struct region region = {buffer->address, buffer->count, buffer->type};
    return add(owner, call,
               (struct entry){PENDING_OPERATION, buffer->access, "buf", region, low, high,
                              .is_run = true});
}

bool pending_buffer_grow(struct pending_buffer *pending, int64_t count)
{
    struct region region = {pending->region.address, count, pending->region.type};
    uintptr_t low, high;
    if (!region_span(region, &low, &high) || low != pending->low)
        return false;
    struct index *index = &indexes[pending->usage];
    index_enter();
    index_remove(index, pending);
    pending->region.count = count;
    index_add(index, pending, high, region_is_run(region));
    index_leave();
    return true;
}

void pending_buffer_remove(struct pending_buffer *pending)
{
    const struct datatype *type = pending->region.type;
    struct index *index = &indexes[pending->usage];
    index_enter();
    index_remove(index, pending);
    if (--index->count == 0) {
        POKE(index->low, 0);
        POKE(index->high, 0);
        POKE(usages_present, PEEK(usages_present) & ~USAGE_BIT(pending->usage));
    }
    if (pending->may_be_on_stack)
        POKE(on_stack_count, PEEK(on_stack_count) - 1);
    /* A leak checker would take these for pointers to the program's blocks. */
    pending->region.address = NULL;
    pending->low = pending->high = pending->checksum = 0;
    pool_give(&pending_pool, pending);
    index_leave();
    datatype_release(type);
}

unsigned pending_usages(void)
{
    return PEEK(usages_present);
}

bool pending_any_on_stack(void)
{
    return PEEK(on_stack_count) > 0;
}

static inline bool is_near(const struct index *index, uintptr_t low, uintptr_t high)
{
    return low < PEEK(index->high) && high > PEEK(index->low);
}

bool pending_is_near(unsigned usages, uintptr_t low, uintptr_t high)
{
    for (usages &= pending_usages(); usages; usages &= usages - 1)
        if (is_near(&indexes[__builtin_ctz(usages)], low, high))
            return true;
    return false;
}

/* The oldest first, so that a search finds it first among those that start at one address. */
static void sort_runs(struct index *index)
{
    struct pending_buffer *oldest = NULL;
    while (index->unsorted) {
        struct pending_buffer *pending = index->unsorted;
        pending_list_remove(pending);
        pending->list_next = oldest;
        oldest = pending;
    }
    for (; oldest; oldest = oldest->list_next)
        intervals_add(&index->runs, &oldest->node);
    index->unsorted_count = 0;
}

static bool index_meets(struct index *index, struct region region, uintptr_t low, uintptr_t high)
{
    if (index->unsorted_count > FEW_UNSORTED)
        sort_runs(index);
    for (const struct pending_buffer *run = index->unsorted; run; run = run->list_next)
        if (run->low < high && low < run->high &&
            region_intersects_range(region, run->low, run->high, NULL))
            return true;
    INTERVALS_EACH (run, &index->runs, low, high)
        if (region_intersects_range(region, run->low, run->high, NULL))
            return true;
    return index->scattered.tree.root && scattered_meets(&index->scattered, region, low, high);
}

NOINLINE bool pending_may_meet(unsigned usages, struct region region)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high) || !pending_is_near(usages, low, high) || is_in_index)
        return false;
    bool meets = false;
    index_enter();
    for (usages &= pending_usages(); usages && !meets; usages &= usages - 1) {
        struct index *index = &indexes[__builtin_ctz(usages)];
        meets = is_near(index, low, high) && index_meets(index, region, low, high);
    }
    index_leave();
    return meets;
}

/* False if no usage is left that has a buffer in range. */
static bool find_usage(struct pending_search *search)
{
    for (; !search->run && !search->scattered; search->usages &= search->usages - 1) {
        if (!search->usages)
            return false;
        struct index *index = &indexes[__builtin_ctz(search->usages)];
        if (!is_near(index, search->low, search->high))
            continue;
        if (!search->is_locked) {
            if (is_in_index)
                return false;
            index_enter();
            search->is_locked = true;
        }
        sort_runs(index);
        search->run = intervals_first(&index->runs, search->low, search->high);
        search->scattered = intervals_first(&index->scattered.tree, search->low, search->high);
    }
    return true;
}

struct pending_buffer *pending_search_next(struct pending_search *search)
{
    while (find_usage(search)) {
        bool is_run =
            !search->scattered || (search->run && search->run->low <= search->scattered->low);
        struct interval_node **next = is_run ? &search->run : &search->scattered;
        struct pending_buffer *pending = CONTAINER_OF(*next, struct pending_buffer, node);
        *next = intervals_next(*next, search->low, search->high);
        if (!atomic_load_explicit(&pending->is_resting, memory_order_acquire))
            return pending;
    }
    return NULL;
}

void pending_search_end(struct pending_search *search)
{
    if (search->is_locked)
        index_leave();
}
