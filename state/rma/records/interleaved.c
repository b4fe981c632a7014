/* Memory is taken as a matrix whose rows are as long as the most common stride. Each stripe of an
 * access then lies in a box: a range of addresses, and a range of columns. The boxes are swept by
 * address, and those that are open are kept in a tree by column. */
#include "state/rma/records/interleaved.h"

#include "base/intervals.h"
#include "base/pool.h"

#include <sys/param.h>

enum {
    BOX_LIMIT = 1 << 20,
    PAIR_LIMIT = 1 << 22,
    FEW_RUNS = 4, /* of a stripe with another stride; each gets its own box */
};

struct box {
    int64_t low, high;
    int64_t width; /* in columns, from that of `low` on and around the end of the row */
    uint32_t series;
};

struct open_box {
    struct open_box *next;
    struct interval_node columns; /* they may run on into a second row */
    const struct box *box;        /* NULL once it is out of its tree */
};

struct matrix {
    const struct swept_series *series;
    int64_t row_length, votes;
    VECTOR(struct box) boxes;
    uint32_t current; /* the series that is being cut into boxes */
    size_t box_limit; /* for the list, by the end of that series */

    struct intervals trees[CLASS_LIMIT];
    struct open_box *open;
    size_t open_count, tidy_at;
    struct pool pool;
    pair_list *pairs;
    size_t pair_limit;
};

/* The majority vote of Boyer and Moore, among the first stripes of the series. */
static bool vote(const struct stripe *stripe, void *context)
{
    struct matrix *matrix = context;
    if (stripe->count > 1 && stripe->stride != 0) {
        if (matrix->votes == 0)
            matrix->row_length = llabs(stripe->stride);
        matrix->votes += matrix->row_length == llabs(stripe->stride) ? 1 : -1;
    }
    return false;
}

static bool add_box(struct matrix *matrix, int64_t low, int64_t high, int64_t width)
{
    return matrix->boxes.count < matrix->box_limit &&
           VECTOR_PUSH(&matrix->boxes, (struct box){low, high, width, matrix->current});
}

static bool add_stripe(const struct stripe *stripe, void *context)
{
    struct matrix *matrix = context;
    int64_t bytes = stripe->first.bytes, step = llabs(stripe->stride);
    int64_t height = (stripe->count - 1) * step;
    int64_t low = (intptr_t)stripe->first.address - (stripe->stride < 0 ? height : 0);
    if (stripe->count == 1 || step % matrix->row_length == 0)
        return add_box(matrix, low, low + height + bytes, bytes);
    if (stripe->count > FEW_RUNS)
        return add_box(matrix, low, low + height + bytes, height + bytes);
    for (int64_t i = 0; i < stripe->count; i++, low += step)
        if (!add_box(matrix, low, low + bytes, bytes))
            return false;
    return true;
}

static bool walk(const struct access_record *record,
                 bool (*visit)(const struct stripe *, void *context), struct matrix *matrix)
{
    return region_walk_stripes(record_region(record), 0, WALK_EVERYTHING, visit, matrix);
}

/* A series with more stripes than there are others to compare it with gets one box for its span. */
static bool cut_into_boxes(struct matrix *matrix, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        walk(matrix->series[i].series.first, vote, matrix);
    for (matrix->current = 0; matrix->current < count; matrix->current++) {
        const struct access_record *record = matrix->series[matrix->current].series.first;
        size_t before = matrix->boxes.count;
        matrix->box_limit = before + MAX(1, MIN(count, BOX_LIMIT / count));
        if (walk(record, add_stripe, matrix))
            continue;
        matrix->boxes.count = before;
        if (!add_box(matrix, record->low, record->high, record->high - record->low))
            return false;
    }
    return true;
}

static void close_box(struct matrix *matrix, struct open_box *open)
{
    intervals_remove(&matrix->trees[matrix->series[open->box->series].class], &open->columns);
    open->box = NULL;
}

/* Searches close the boxes that they find to have ended. This takes care of the others. */
static void tidy(struct matrix *matrix, int64_t position)
{
    for (struct open_box **link = &matrix->open; *link;) {
        struct open_box *open = *link;
        if (open->box && open->box->high <= position)
            close_box(matrix, open);
        if (open->box) {
            link = &open->next;
            continue;
        }
        *link = open->next;
        pool_give(&matrix->pool, open);
        matrix->open_count--;
    }
    matrix->tidy_at = 2 * matrix->open_count + 64;
}

static bool pair_with_open(struct matrix *matrix, struct intervals *tree, const struct box *box,
                           uintptr_t low, uintptr_t high)
{
    for (struct interval_node *node = intervals_first(tree, low, high), *next; node; node = next) {
        next = intervals_next(node, low, high);
        struct open_box *open = CONTAINER_OF(node, struct open_box, columns);
        uint32_t other = open->box->series;
        struct series_pair pair = {MAX(other, box->series), MIN(other, box->series)};
        if (open->box->high <= box->low)
            close_box(matrix, open);
        else if (other != box->series &&
                 (matrix->pairs->count == matrix->pair_limit || !VECTOR_PUSH(matrix->pairs, pair)))
            return false;
    }
    return true;
}

static bool open_box(struct matrix *matrix, const struct box *box)
{
    uintptr_t row = matrix->row_length;
    uintptr_t low = (uintptr_t)(box->low - matrix->boxes.items[0].low) % row;
    uintptr_t high = low + MIN((uintptr_t)box->width, row);
    unsigned own = matrix->series[box->series].class;
    for (unsigned i = 0; i < CLASS_LIMIT; i++) {
        struct intervals *tree = &matrix->trees[i];
        if (tree->root && (i != own || own == 0) &&
            !(pair_with_open(matrix, tree, box, low, high) &&
              pair_with_open(matrix, tree, box, low + row, 2 * row) &&
              pair_with_open(matrix, tree, box, 0, high > row ? high - row : 0)))
            return false;
    }
    if (matrix->open_count >= matrix->tidy_at)
        tidy(matrix, box->low);
    struct open_box *open = pool_take(&matrix->pool, sizeof *open);
    if (!open)
        return false;
    *open = (struct open_box){matrix->open, {.low = low, .high = high}, box};
    intervals_add(&matrix->trees[own], &open->columns);
    matrix->open = open;
    matrix->open_count++;
    return true;
}

static int compare_boxes(const void *left, const void *right)
{
    const struct box *a = left, *b = right;
    return (a->low > b->low) - (a->low < b->low);
}

static int compare_pairs(const void *left, const void *right)
{
    const struct series_pair *a = left, *b = right;
    if (a->later != b->later)
        return a->later < b->later ? -1 : 1;
    return (a->earlier < b->earlier) - (a->earlier > b->earlier);
}

static void sort_without_repeats(pair_list *pairs)
{
    if (pairs->count == 0)
        return;
    VECTOR_SORT(pairs, compare_pairs);
    size_t kept = 1;
    VECTOR_EACH (pair, pairs)
        if (compare_pairs(pair, &pairs->items[kept - 1]) != 0)
            pairs->items[kept++] = *pair;
    pairs->count = kept;
}

static void matrix_free(struct matrix *matrix)
{
    for (struct open_box *open = matrix->open, *next; open; open = next) {
        next = open->next;
        free(open);
    }
    while (matrix->pool.first)
        free(pool_take(&matrix->pool, sizeof(struct open_box)));
    VECTOR_FREE(&matrix->boxes);
}

bool interleaved_find_pairs(const struct swept_series *series, uint32_t count, pair_list *pairs)
{
    struct matrix matrix = {.series = series, .row_length = 1, .pairs = pairs};
    bool is_whole = cut_into_boxes(&matrix, count) && matrix.boxes.count > 0;
    if (is_whole)
        VECTOR_SORT(&matrix.boxes, compare_boxes);
    matrix.pair_limit = MIN(PAIR_LIMIT, (size_t)count * count + matrix.boxes.count);
    for (size_t i = 0; is_whole && i < matrix.boxes.count; i++)
        is_whole = open_box(&matrix, &matrix.boxes.items[i]);
    if (is_whole)
        sort_without_repeats(pairs);
    matrix_free(&matrix);
    return is_whole;
}
