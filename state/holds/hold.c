/* Holds are sorted into classes by shelf and length. A class cuts the address space into granules
 * at least as long as its holds, and lists each hold under the granule where it starts. So a
 * look-up reads a few short lists of each class in use, however many holds there are. */
#include "state/holds/hold.h"

#include "base/lock.h"
#include "base/macros.h"
#include "base/pool.h"
#include "report/rank.h"
#include "state/datatype/region.h"
#include "state/holds/cells.h"

#include <pthread.h>

enum { SMALLEST_GRANULE_BITS = 4, CLASS_STEP_BITS = 2, CLASS_COUNT = 32 };

#define LONGEST_HOLD (UINT64_C(1) << 62)

/* The bounds only widen until the class is empty, so they may be read without the lock. */
struct size_class {
    _Atomic uintptr_t low, high;
    uintptr_t longest;
    size_t hold_count;
};

static struct size_class classes[SHELF_COUNT][CLASS_COUNT];
static atomic_uint classes_in_use[SHELF_COUNT], shelves_in_use;
static struct pool hold_pool;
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

static void class_add(unsigned shelf, unsigned size_class, uintptr_t low, uintptr_t high)
{
    struct size_class *class = &classes[shelf][size_class];
    if (class->hold_count++ == 0) {
        POKE(class->low, low);
        class->longest = 0;
        POKE(classes_in_use[shelf], PEEK(classes_in_use[shelf]) | 1U << size_class);
        POKE(shelves_in_use, PEEK(shelves_in_use) | SHELF_BIT(shelf));
    } else if (low < PEEK(class->low)) {
        POKE(class->low, low);
    }
    if (high > PEEK(class->high))
        POKE(class->high, high);
    if (high - low > class->longest)
        class->longest = high - low;
}

static void class_remove(const struct hold *hold)
{
    struct size_class *class = &classes[hold->shelf][hold->size_class];
    if (--class->hold_count > 0)
        return;
    POKE(class->low, 0);
    POKE(class->high, 0);
    unsigned remaining = PEEK(classes_in_use[hold->shelf]) & ~(1U << hold->size_class);
    POKE(classes_in_use[hold->shelf], remaining);
    if (!remaining)
        POKE(shelves_in_use, PEEK(shelves_in_use) & ~SHELF_BIT(hold->shelf));
}

static enum hold_shelf shelf_of(enum hold_kind kind, bool is_rma, enum access access)
{
    if (kind != HOLD_OPERATION)
        return kind == HOLD_WINDOW ? SHELF_WINDOW : SHELF_BSEND_BUFFER;
    if (is_rma)
        return access & ACCESS_WRITE ? SHELF_RMA_WRITTEN : SHELF_RMA_READ;
    return access & ACCESS_WRITE ? SHELF_WRITTEN : SHELF_READ;
}

struct hold *hold_add(struct hold **owner, enum hold_kind kind, struct call *call,
                      const char *parameter, struct region region, enum access access)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high) || high - low > LONGEST_HOLD)
        return NULL;
    const struct stack *stack = call_stack(call);
    bool is_rma = call->function->descriptor == DESCRIPTOR_RMA_ACCESS;
    unsigned shelf = shelf_of(kind, is_rma, access), size_class = class_of_length(high - low);

    index_enter();
    struct hold **list =
        cells_list(shelf * CLASS_COUNT + size_class, low >> granule_bits(size_class));
    struct hold *hold = list ? pool_take(&hold_pool, sizeof *hold) : NULL;
    if (UNLIKELY(!hold)) {
        index_leave();
        rank_note_unchecked(RULES(RULE_BUFFER_OVERLAP, RULE_BUFFER_IN_USE, RULE_FREED_IN_USE),
                            "the buffers of pending operations", "out of memory");
        return NULL;
    }
    *hold = (struct hold){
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
        .shelf = (uint8_t)shelf,
        .size_class = (uint8_t)size_class,
        .next_in_cell = *list,
        .link_in_cell = list,
    };
    if (*list)
        (*list)->link_in_cell = &hold->next_in_cell;
    *list = hold;
    class_add(shelf, size_class, low, high);
    index_leave();

    datatype_retain(region.type);
    *owner = hold;
    return hold;
}

void hold_remove(struct hold *hold)
{
    const struct datatype *type = hold->region.type;
    index_enter();
    *hold->link_in_cell = hold->next_in_cell;
    if (hold->next_in_cell)
        hold->next_in_cell->link_in_cell = hold->link_in_cell;
    class_remove(hold);
    /* A leak checker would take these for pointers to the program's blocks. */
    hold->region.address = NULL;
    hold->low = hold->high = 0;
    pool_give(&hold_pool, hold);
    index_leave();
    datatype_release(type);
}

static bool class_may_meet(const struct size_class *class, uintptr_t low, uintptr_t high)
{
    return low < PEEK(class->high) && PEEK(class->low) < high;
}

static bool visit_class(unsigned shelf, unsigned size_class, const struct cell_query *query)
{
    const struct size_class *class = &classes[shelf][size_class];
    if (!class_may_meet(class, query->low, query->high))
        return true;
    uintptr_t first = PEEK(class->low), end = PEEK(class->high);
    if (query->low >= first + class->longest)
        first = query->low - class->longest + 1;
    if (query->high < end)
        end = query->high;
    unsigned bits = granule_bits(size_class);
    return cells_visit(shelf * CLASS_COUNT + size_class, first >> bits, (end - 1) >> bits, query);
}

unsigned holds_shelves_in_use(void)
{
    return PEEK(shelves_in_use);
}

void holds_visit_shelves(unsigned shelves, uintptr_t low, uintptr_t high,
                         bool (*visit)(struct hold *, void *context), void *context)
{
    for (shelves &= PEEK(shelves_in_use); shelves; shelves &= shelves - 1) {
        unsigned shelf = (unsigned)__builtin_ctz(shelves);
        for (unsigned rest = PEEK(classes_in_use[shelf]); rest; rest &= rest - 1) {
            unsigned size_class = (unsigned)__builtin_ctz(rest);
            if (!class_may_meet(&classes[shelf][size_class], low, high))
                continue;
            if (is_in_index || low >= high)
                return;
            index_enter();
            bool goes_on =
                visit_class(shelf, size_class, &(struct cell_query){low, high, visit, context});
            index_leave();
            if (!goes_on)
                return;
        }
    }
}

void holds_visit(uintptr_t low, uintptr_t high, bool (*visit)(struct hold *, void *context),
                 void *context)
{
    holds_visit_shelves(SHELF_BIT(SHELF_COUNT) - 1, low, high, visit, context);
}
