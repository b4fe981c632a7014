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
    size_t count;
    struct pending_buffer *unsorted; /* the newest first */
    struct intervals runs;
    struct scattered scattered;
} indexes[USAGE_COUNT];

static atomic_uint usages_present;
static atomic_size_t on_stack_count;
/* Its records have no frame_slot, poison or watch, and are not resting. */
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

/* Calls nothing, so that its caller need save no registers. */
static inline bool index_enter_if_favoured(void)
{
    if (UNLIKELY(!lock_favours_this_thread(&index_lock) || is_in_index))
        return false;
    is_in_index = true;
    lock_set_position(&index_lock, FAVOURITE_ENTERING);
    if (LIKELY(lock_favours_this_thread(&index_lock)))
        return true;
    lock_set_position(&index_lock, FAVOURITE_OUTSIDE);
    is_in_index = false;
    return false;
}

static inline void index_leave_as_favoured(void)
{
    lock_set_position(&index_lock, FAVOURITE_OUTSIDE);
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

static inline void count_in(unsigned usage, uintptr_t low, uintptr_t high, bool may_be_on_stack)
{
    struct index *index = &indexes[usage];
    if (index->count++ == 0) {
        POKE(index->low, low);
        POKE(usages_present, PEEK(usages_present) | USAGE_BIT(usage));
    } else if (low < PEEK(index->low)) {
        POKE(index->low, low);
    }
    if (high > PEEK(index->high))
        POKE(index->high, high);
    if (UNLIKELY(may_be_on_stack))
        POKE(on_stack_count, PEEK(on_stack_count) + 1);
}

static inline void count_out(unsigned usage)
{
    struct index *index = &indexes[usage];
    if (--index->count == 0) {
        POKE(index->low, 0);
        POKE(index->high, 0);
        POKE(usages_present, PEEK(usages_present) & ~USAGE_BIT(usage));
    }
}

static void link_in(struct pending_buffer *pending)
{
    struct index *index = &indexes[pending->usage];
    if (LIKELY(pending->is_run))
        pending_list_add(&index->unsorted, pending);
    else
        scattered_add(&index->scattered, pending);
}

static void link_out(struct pending_buffer *pending)
{
    struct index *index = &indexes[pending->usage];
    if (UNLIKELY(!pending->is_run))
        scattered_remove(&index->scattered, pending);
    else if (pending->list_link)
        pending_list_remove(pending);
    else
        intervals_remove(&index->runs, &pending->node);
}

/* Field by field, since half of the record is seldom used. */
static ALWAYS_INLINE void describe(struct pending_buffer *pending, const struct call *call,
                                   enum pending_kind kind, bool is_rma, enum access access,
                                   bool is_run)
{
    pending->function = call->function;
    pending->stack = call->stack;
    pending->thread = call->thread;
    pending->kind = (uint8_t)kind;
    pending->access = (uint8_t)access;
    pending->usage = (uint8_t)usage_of(kind, is_rma, access);
    pending->is_rma = is_rma;
    pending->is_run = is_run;
    pending->is_partitioned = pending->is_reported = pending->is_gone = false;
    pending->has_checksum = false;
}

struct pending_buffer *pending_buffer_add(struct pending_buffer **owner, enum pending_kind kind,
                                          struct call *call, const char *parameter,
                                          struct region region, enum access access)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high))
        return NULL;
    call_stack(call);

    index_enter();
    struct pending_buffer *pending = pool_take(&pending_pool, sizeof *pending);
    if (UNLIKELY(!pending))
        return give_up();
    describe(pending, call, kind, call->function->descriptor == DESCRIPTOR_RMA_ACCESS, access,
             region_is_run(region));
    pending->next = *owner;
    pending->region = region;
    pending->parameter = parameter;
    pending->low = low;
    pending->high = high;
    pending->may_be_on_stack = low >= (uintptr_t)call->frame;
    pending->is_simple = false;
    count_in(pending->usage, low, high, pending->may_be_on_stack);
    link_in(pending);
    index_leave();

    datatype_retain(region.type);
    return *owner = pending;
}

static ALWAYS_INLINE struct pending_buffer *try_add(const struct call *call,
                                                    const struct buffer *buffer, enum access access)
{
    uintptr_t low, high;
    struct region region = {buffer->address, buffer->count, buffer->type};
    if (UNLIKELY(!region.type->name || !region_dense_span(region, &low, &high) ||
                 !index_enter_if_favoured()))
        return NULL;
    struct pending_buffer *pending = NULL;
    if (LIKELY(pending_pool.first)) {
        pending = pool_take(&pending_pool, sizeof *pending);
        describe(pending, call, PENDING_OPERATION, false, access, true);
        pending->next = NULL;
        pending->region = region;
        pending->parameter = "buf";
        pending->low = low;
        pending->high = high;
        pending->may_be_on_stack = low >= (uintptr_t)call->frame;
        pending->is_simple = !pending->may_be_on_stack;
        unsigned usage = usage_of(PENDING_OPERATION, false, access);
        count_in(usage, low, high, pending->may_be_on_stack);
        pending_list_add(&indexes[usage].unsorted, pending);
    }
    index_leave_as_favoured();
    return pending;
}

struct pending_buffer *pending_buffer_try_add(struct pending_buffer **owner,
                                              const struct call *call, const struct buffer *buffer)
{
    if (UNLIKELY(*owner || !call->stack))
        return NULL;
    if (buffer->access == ACCESS_READ)
        return *owner = try_add(call, buffer, ACCESS_READ);
    return *owner = buffer->access == ACCESS_WRITE ? try_add(call, buffer, ACCESS_WRITE) : NULL;
}

bool pending_buffer_grow(struct pending_buffer *pending, int64_t count)
{
    struct region region = {pending->region.address, count, pending->region.type};
    uintptr_t low, high;
    if (!region_span(region, &low, &high) || low != pending->low)
        return false;
    struct index *index = &indexes[pending->usage];
    index_enter();
    link_out(pending);
    pending->region.count = count;
    pending->high = high;
    pending->is_run = region_is_run(region);
    if (high > PEEK(index->high))
        POKE(index->high, high);
    link_in(pending);
    index_leave();
    return true;
}

/* A leak checker would take what is cleared for pointers to the program's blocks. */
static inline void give_back(struct pending_buffer *pending)
{
    pending->region.address = NULL;
    pending->low = pending->high = pending->checksum = 0;
    pool_give(&pending_pool, pending);
}

void pending_buffer_remove(struct pending_buffer *pending)
{
    const struct datatype *type = pending->region.type;
    index_enter();
    link_out(pending);
    count_out(pending->usage);
    if (pending->may_be_on_stack)
        POKE(on_stack_count, PEEK(on_stack_count) - 1);
    pending->node.reach = 0;
    pending->frame_slot = NULL;
    pending->poison = NULL;
    pending->watch.length = 0;
    POKE(pending->is_resting, false);
    give_back(pending);
    index_leave();
    datatype_release(type);
}

bool pending_buffer_try_remove(struct pending_buffer *pending)
{
    if (UNLIKELY(!index_enter_if_favoured()))
        return false;
    bool is_quick = pending->list_link && pending_pool.spare_count < POOL_MAX_SPARE;
    if (LIKELY(is_quick)) {
        pending_list_remove(pending);
        count_out(pending->usage);
        give_back(pending);
    }
    index_leave_as_favoured();
    return is_quick;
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
    if ((usages & USAGE_BIT(USAGE_WRITTEN) && is_near(&indexes[USAGE_WRITTEN], low, high)) ||
        (usages & USAGE_BIT(USAGE_READ) && is_near(&indexes[USAGE_READ], low, high)))
        return true;
    usages &= pending_usages() & ~(USAGE_BIT(USAGE_WRITTEN) | USAGE_BIT(USAGE_READ));
    for (; UNLIKELY(usages); usages &= usages - 1)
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
}

static bool index_meets(struct index *index, struct region region, uintptr_t low, uintptr_t high)
{
    const struct pending_buffer *next = index->unsorted;
    for (int looks = 0; next && looks < FEW_UNSORTED; looks++, next = next->list_next)
        if (next->low < high && low < next->high &&
            region_intersects_range(region, next->low, next->high, NULL))
            return true;
    if (next)
        sort_runs(index);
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
