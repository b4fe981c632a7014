#include "state/pending/pending_buffer.h"

#include "base/lock.h"
#include "base/pool.h"
#include "report/rank.h"
#include "state/datatype/region.h"

#include <pthread.h>

/* The bounds only widen until the tree is empty, so a search may test them without the lock. */
static struct index {
    struct intervals tree;
    _Atomic uintptr_t low, high;
} indexes[USAGE_COUNT];

static atomic_uint usages_present;
static struct pool pending_pool;
static struct lock index_lock = {.may_favour = true};
/* Our own calls to free() come back here through the allocator's hooks. */
static _Thread_local bool is_in_index;

static void index_enter(void)
{
    is_in_index = true;
    lock_acquire(&index_lock);
}

static void index_leave(void)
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

struct pending_buffer *pending_buffer_add(struct pending_buffer **owner, enum pending_kind kind,
                                          struct call *call, const char *parameter,
                                          struct region region, enum access access)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high))
        return NULL;
    const struct stack *stack = call_stack(call);
    bool is_rma = call->function->descriptor == DESCRIPTOR_RMA_ACCESS;
    unsigned usage = usage_of(kind, is_rma, access);
    struct index *index = &indexes[usage];

    index_enter();
    struct pending_buffer *pending = pool_take(&pending_pool, sizeof *pending);
    if (UNLIKELY(!pending)) {
        index_leave();
        rank_note_unchecked(RULES(RULE_BUFFER_OVERLAP, RULE_BUFFER_IN_USE, RULE_FREED_IN_USE),
                            "the buffers of pending operations", "out of memory");
        return NULL;
    }
    *pending = (struct pending_buffer){
        .node = {.low = low, .high = high},
        .kind = kind,
        .access = access,
        .region = region,
        .function = call->function,
        .stack = stack,
        .parameter = parameter,
        .thread = call->thread,
        .next = *owner,
        .usage = (uint8_t)usage,
        .is_rma = is_rma,
    };
    if (!index->tree.root || low < PEEK(index->low))
        POKE(index->low, low);
    if (high > PEEK(index->high))
        POKE(index->high, high);
    POKE(usages_present, PEEK(usages_present) | USAGE_BIT(usage));
    intervals_add(&index->tree, &pending->node);
    index_leave();

    datatype_retain(region.type);
    return *owner = pending;
}

void pending_buffer_remove(struct pending_buffer *pending)
{
    const struct datatype *type = pending->region.type;
    struct index *index = &indexes[pending->usage];
    index_enter();
    intervals_remove(&index->tree, &pending->node);
    if (!index->tree.root) {
        POKE(index->low, 0);
        POKE(index->high, 0);
        POKE(usages_present, PEEK(usages_present) & ~USAGE_BIT(pending->usage));
    }
    /* A leak checker would take these for pointers to the program's blocks. */
    pending->region.address = NULL;
    pending->node = (struct interval_node){0};
    pool_give(&pending_pool, pending);
    index_leave();
    datatype_release(type);
}

unsigned pending_usages(void)
{
    return PEEK(usages_present);
}

static struct interval_node *next_node(struct pending_search *search)
{
    uintptr_t low = search->low, high = search->high;
    struct interval_node *node = search->node ? intervals_next(search->node, low, high) : NULL;
    for (; !node && search->usages; search->usages &= search->usages - 1) {
        const struct index *index = &indexes[__builtin_ctz(search->usages)];
        if (low >= PEEK(index->high) || high <= PEEK(index->low))
            continue;
        if (!search->is_locked) {
            if (is_in_index)
                return NULL;
            index_enter();
            search->is_locked = true;
        }
        node = intervals_first(&index->tree, low, high);
    }
    return node;
}

struct pending_buffer *pending_search_next(struct pending_search *search)
{
    while ((search->node = next_node(search))) {
        struct pending_buffer *pending = CONTAINER_OF(search->node, struct pending_buffer, node);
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
