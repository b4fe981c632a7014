/* Holds are sorted into classes by shelf and length. A class cuts the address space into granules
 * at least as long as its holds, and lists each hold under the granule where it starts. So a
 * look-up reads a few short lists of each class in use, however many holds there are. */
#include "state/pending/pending_buffer.h"

#include "base/lock.h"
#include "base/macros.h"
#include "base/pool.h"
#include "report/rank.h"
#include "state/datatype/region.h"
#include "state/pending/cells.h"

#include <pthread.h>

enum { SMALLEST_GRANULE_BITS = 4, CLASS_STEP_BITS = 2, CLASS_COUNT = 32 };

#define LONGEST_HOLD (UINT64_C(1) << 62)

/* The bounds only widen until the class is empty, so they may be read without the lock. */
struct size_class {
    _Atomic uintptr_t low, high;
    uintptr_t longest;
    size_t pending_count;
};

static struct size_class classes[USAGE_COUNT][CLASS_COUNT];
static atomic_uint classes_in_use[USAGE_COUNT], usages_present;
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

static unsigned granule_bits(unsigned size_class)
{
    return SMALLEST_GRANULE_BITS + size_class * CLASS_STEP_BITS;
}

static unsigned class_of_length(uintptr_t length)
{
    uint64_t rounded = (length - 1) | ((1U << SMALLEST_GRANULE_BITS) - 1);
    unsigned bits = 64 - (unsigned)__builtin_clzll(rounded);
    return (bits - SMALLEST_GRANULE_BITS + CLASS_STEP_BITS - 1) / CLASS_STEP_BITS;
}

static void class_add(unsigned usage, unsigned size_class, uintptr_t low, uintptr_t high)
{
    struct size_class *class = &classes[usage][size_class];
    if (class->pending_count++ == 0) {
        POKE(class->low, low);
        class->longest = 0;
        POKE(classes_in_use[usage], PEEK(classes_in_use[usage]) | 1U << size_class);
        POKE(usages_present, PEEK(usages_present) | USAGE_BIT(usage));
    } else if (low < PEEK(class->low)) {
        POKE(class->low, low);
    }
    if (high > PEEK(class->high))
        POKE(class->high, high);
    if (high - low > class->longest)
        class->longest = high - low;
}

static void class_remove(const struct pending_buffer *pending_buffer)
{
    struct size_class *class = &classes[pending_buffer->usage][pending_buffer->size_class];
    if (--class->pending_count > 0)
        return;
    POKE(class->low, 0);
    POKE(class->high, 0);
    unsigned remaining =
        PEEK(classes_in_use[pending_buffer->usage]) & ~(1U << pending_buffer->size_class);
    POKE(classes_in_use[pending_buffer->usage], remaining);
    if (!remaining)
        POKE(usages_present, PEEK(usages_present) & ~USAGE_BIT(pending_buffer->usage));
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
    if (!region_span(region, &low, &high) || high - low > LONGEST_HOLD)
        return NULL;
    const struct stack *stack = call_stack(call);
    bool is_rma = call->function->descriptor == DESCRIPTOR_RMA_ACCESS;
    unsigned usage = usage_of(kind, is_rma, access), size_class = class_of_length(high - low);

    index_enter();
    struct pending_buffer **list =
        cells_list(usage * CLASS_COUNT + size_class, low >> granule_bits(size_class));
    struct pending_buffer *pending_buffer =
        list ? pool_take(&pending_pool, sizeof *pending_buffer) : NULL;
    if (UNLIKELY(!pending_buffer)) {
        index_leave();
        rank_note_unchecked(RULES(RULE_BUFFER_OVERLAP, RULE_BUFFER_IN_USE, RULE_FREED_IN_USE),
                            "the buffers of pending operations", "out of memory");
        return NULL;
    }
    *pending_buffer = (struct pending_buffer){
        .kind = kind,
        .access = access,
        .region = region,
        .low = low,
        .high = high,
        .function = call->function,
        .stack = stack,
        .parameter = parameter,
        .thread = call->thread,
        .is_rma = is_rma,
        .next = *owner,
        .usage = (uint8_t)usage,
        .size_class = (uint8_t)size_class,
        .next_in_cell = *list,
        .link_in_cell = list,
    };
    if (*list)
        (*list)->link_in_cell = &pending_buffer->next_in_cell;
    *list = pending_buffer;
    class_add(usage, size_class, low, high);
    index_leave();

    datatype_retain(region.type);
    *owner = pending_buffer;
    return pending_buffer;
}

void pending_buffer_remove(struct pending_buffer *pending_buffer)
{
    const struct datatype *type = pending_buffer->region.type;
    index_enter();
    *pending_buffer->link_in_cell = pending_buffer->next_in_cell;
    if (pending_buffer->next_in_cell)
        pending_buffer->next_in_cell->link_in_cell = pending_buffer->link_in_cell;
    class_remove(pending_buffer);
    /* A leak checker would take these for pointers to the program's blocks. */
    pending_buffer->region.address = NULL;
    pending_buffer->low = pending_buffer->high = 0;
    pool_give(&pending_pool, pending_buffer);
    index_leave();
    datatype_release(type);
}

static bool class_may_meet(const struct size_class *class, uintptr_t low, uintptr_t high)
{
    return low < PEEK(class->high) && PEEK(class->low) < high;
}

static bool visit_class(unsigned usage, unsigned size_class, const struct cell_query *query)
{
    const struct size_class *class = &classes[usage][size_class];
    if (!class_may_meet(class, query->low, query->high))
        return true;
    uintptr_t first = PEEK(class->low), end = PEEK(class->high);
    if (query->low >= first + class->longest)
        first = query->low - class->longest + 1;
    if (query->high < end)
        end = query->high;
    unsigned bits = granule_bits(size_class);
    return cells_visit(usage * CLASS_COUNT + size_class, first >> bits, (end - 1) >> bits, query);
}

unsigned pending_usages(void)
{
    return PEEK(usages_present);
}

void pending_visit_usages(unsigned usages, uintptr_t low, uintptr_t high,
                          bool (*visit)(struct pending_buffer *, void *context), void *context)
{
    for (usages &= PEEK(usages_present); usages; usages &= usages - 1) {
        unsigned usage = (unsigned)__builtin_ctz(usages);
        for (unsigned rest = PEEK(classes_in_use[usage]); rest; rest &= rest - 1) {
            unsigned size_class = (unsigned)__builtin_ctz(rest);
            if (!class_may_meet(&classes[usage][size_class], low, high))
                continue;
            if (is_in_index || low >= high)
                return;
            index_enter();
            bool goes_on =
                visit_class(usage, size_class, &(struct cell_query){low, high, visit, context});
            index_leave();
            if (!goes_on)
                return;
        }
    }
}

void pending_visit(uintptr_t low, uintptr_t high,
                   bool (*visit)(struct pending_buffer *, void *context), void *context)
{
    pending_visit_usages(USAGE_BIT(USAGE_COUNT) - 1, low, high, visit, context);
}
