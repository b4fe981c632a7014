#include "state/pending/cells.h"

#include "base/hash_mix.h"
#include "base/pool.h"

#include <stdlib.h>

enum {
    FANOUT_BITS = 6,
    FANOUT = 1 << FANOUT_BITS,
    TOP_HEIGHT = 10,
    HEIGHTS = 16,
    DIRECT_LOOKUPS = 4,
    INITIAL_BUCKETS = 2048,
};

struct cell {
    struct cell *next_in_bucket;
    uint64_t index;
    unsigned level; /* array * HEIGHTS + height */
    union {
        struct pending_buffer *pending_buffers; /* at height 0 */
        uint64_t children;                      /* above: a bit for each that exists */
    };
};

static struct cell *initial_buckets[INITIAL_BUCKETS];
static struct cell **buckets = initial_buckets;
static size_t bucket_count = INITIAL_BUCKETS, cell_count, sweep_at = INITIAL_BUCKETS;
static struct pool cell_pool;

/* Siblings get neighbouring buckets, which keeps a large table in the cache. */
static struct cell **bucket_of(unsigned level, uint64_t index)
{
    uint64_t parent = (index >> FANOUT_BITS) ^ ((uint64_t)level << 40);
    return &buckets[(hash_slot(parent, 24) + index) & (bucket_count - 1)];
}

static struct cell *find(unsigned level, uint64_t index)
{
    struct cell *cell = *bucket_of(level, index);
    while (cell && (cell->index != index || cell->level != level))
        cell = cell->next_in_bucket;
    return cell;
}

static void insert(struct cell *cell)
{
    struct cell **bucket = bucket_of(cell->level, cell->index);
    cell->next_in_bucket = *bucket;
    *bucket = cell;
}

static uint64_t child_bit(uint64_t index)
{
    return UINT64_C(1) << index % FANOUT;
}

/* Removes an empty cell, and the ancestors that this empties. */
static void prune(struct cell *cell)
{
    struct cell **link = bucket_of(cell->level, cell->index);
    while (*link != cell)
        link = &(*link)->next_in_bucket;
    *link = cell->next_in_bucket;
    struct cell *parent = find(cell->level + 1, cell->index >> FANOUT_BITS);
    if (parent && (parent->children &= ~child_bit(cell->index)) == 0)
        prune(parent);
    pool_give(&cell_pool, cell);
    cell_count--;
}

static void resize(size_t count)
{
    struct cell **old = buckets, **fresh = calloc(count, sizeof(void *));
    size_t old_count = bucket_count;
    if (!fresh)
        return;
    buckets = fresh;
    bucket_count = count;
    for (size_t i = 0; i < old_count; i++)
        for (struct cell *cell = old[i], *next; cell; cell = next) {
            next = cell->next_in_bucket;
            insert(cell);
        }
    if (old != initial_buckets)
        free((void *)old);
}

/* Drops the empty leaves, and leaves room for as many cells again as remain. */
static COLD void sweep(void)
{
    for (size_t i = 0; i < bucket_count; i++)
        for (struct cell *cell = buckets[i]; cell;) {
            if (cell->level % HEIGHTS == 0 && !cell->pending_buffers) {
                prune(cell);
                cell = buckets[i];
            } else {
                cell = cell->next_in_bucket;
            }
        }
    sweep_at = INITIAL_BUCKETS;
    while (sweep_at < 2 * cell_count)
        sweep_at *= 2;
    if (sweep_at != bucket_count)
        resize(sweep_at);
}

static struct cell *create(unsigned level, uint64_t index)
{
    struct cell *cell = pool_take(&cell_pool, sizeof *cell);
    if (!cell)
        return NULL;
    if (level % HEIGHTS < TOP_HEIGHT) {
        struct cell *parent = find(level + 1, index >> FANOUT_BITS);
        if (!parent)
            parent = create(level + 1, index >> FANOUT_BITS);
        if (!parent) {
            pool_give(&cell_pool, cell);
            return NULL;
        }
        parent->children |= child_bit(index);
    }
    *cell = (struct cell){.index = index, .level = level};
    insert(cell);
    cell_count++;
    return cell;
}

struct pending_buffer **cells_list(unsigned array, uint64_t index)
{
    struct cell *cell = find(array * HEIGHTS, index);
    if (UNLIKELY(!cell)) {
        if (cell_count >= sweep_at)
            sweep();
        cell = create(array * HEIGHTS, index);
    }
    return cell ? &cell->pending_buffers : NULL;
}

static bool visit_leaf(const struct cell *leaf, const struct cell_query *query)
{
    for (struct pending_buffer *pending_buffer = leaf->pending_buffers; pending_buffer;
         pending_buffer = pending_buffer->next_in_cell)
        if (pending_buffer->low < query->high && query->low < pending_buffer->high &&
            !atomic_load_explicit(&pending_buffer->is_resting, memory_order_acquire) &&
            !query->visit(pending_buffer, query->context))
            return false;
    return true;
}

/* Prunes the empty leaves that it passes, so that the next wide look-up need not pay for them. */
static bool descend(unsigned level, uint64_t index, uint64_t first, uint64_t last,
                    const struct cell_query *query)
{
    struct cell *cell = find(level, index);
    if (!cell)
        return true;
    if (level % HEIGHTS == 0) {
        if (cell->pending_buffers)
            return visit_leaf(cell, query);
        prune(cell);
        return true;
    }
    unsigned shift = (level % HEIGHTS - 1) * FANOUT_BITS;
    uint64_t children = cell->children;
    if (first >> shift >> FANOUT_BITS == index)
        children &= ~(child_bit(first >> shift) - 1);
    if (last >> shift >> FANOUT_BITS == index)
        children &= (child_bit(last >> shift) << 1) - 1;
    for (; children; children &= children - 1)
        if (!descend(level - 1, index * FANOUT + (unsigned)__builtin_ctzll(children), first, last,
                     query))
            return false;
    return true;
}

static bool visit_wide(unsigned array, uint64_t first, uint64_t last,
                       const struct cell_query *query)
{
    unsigned height = 1;
    while ((last - first) >> height * FANOUT_BITS > 0)
        height++;
    unsigned shift = height * FANOUT_BITS;
    for (uint64_t index = first >> shift; index <= last >> shift; index++)
        if (!descend(array * HEIGHTS + height, index, first, last, query))
            return false;
    return true;
}

bool cells_visit(unsigned array, uint64_t first, uint64_t last, const struct cell_query *query)
{
    if (last - first >= DIRECT_LOOKUPS)
        return visit_wide(array, first, last, query);
    for (uint64_t index = first; index <= last; index++) {
        const struct cell *leaf = find(array * HEIGHTS, index);
        if (leaf && !visit_leaf(leaf, query))
            return false;
    }
    return true;
}
