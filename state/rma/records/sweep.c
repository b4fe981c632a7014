#include "state/rma/records/sweep.h"

#include "state/rma/records/interleaved.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    PAIRS_AT_LEAST = 1 << 23,
    PAIRS_PER_RECORD = 256,
    FEW_WITH_HOLES = 32, /* fewer series than this are as quickly compared in pairs */
};

#define ORDER_BY(field)                                                                            \
    if (a->field != b->field)                                                                      \
    return (uint64_t)a->field < (uint64_t)b->field ? -1 : 1

static int compare_records(const void *left, const void *right)
{
    const struct access_record *a = left, *b = right;
    if (record_has_bytes(a) != record_has_bytes(b))
        return record_has_bytes(a) ? -1 : 1;
    if (!record_has_bytes(a)) {
        ORDER_BY(window);
        ORDER_BY(fence);
    }
    ORDER_BY(low);
    ORDER_BY(high);
    ORDER_BY(origin);
    ORDER_BY(stack);
    ORDER_BY(kind);
    ORDER_BY(type);
    ORDER_BY(window);
    ORDER_BY(epoch);
    ORDER_BY(op);
    ORDER_BY(is_nocheck);
    ORDER_BY(issued);
    return 0;
}

uint32_t sweep_sort(struct access_record *records, uint32_t count)
{
    uint32_t sorted = 1;
    while (sorted < count && compare_records(&records[sorted - 1], &records[sorted]) <= 0)
        sorted++;
    if (sorted < count)
        qsort(records, count, sizeof *records, compare_records);
    while (count > 0 && !record_has_bytes(&records[count - 1]))
        count--;
    return count;
}

struct series series_at(struct access_record *first, const struct access_record *end)
{
    struct series series = {first, 1};
    while (first + series.count < end && records_are_alike(first, first + series.count))
        series.count++;
    return series;
}

bool sweep_is_needed(const struct sweep *sweep, const struct access_record *records, uint32_t count)
{
    uint64_t class = sweep->class_of(&records[0]);
    uint32_t same = 1;
    while (class != SWEEP_NO_CLASS && same < count && sweep->class_of(&records[same]) == class)
        same++;
    return class == SWEEP_NO_CLASS || same < count;
}

struct sweeper {
    struct sweep *sweep;
    unsigned class_count;
    uint64_t classes[CLASS_LIMIT];
    int64_t pairs_left;
};

static unsigned class_number(struct sweeper *sweeper, uint64_t class)
{
    for (unsigned i = 0; i < sweeper->class_count; i++)
        if (sweeper->classes[i] == class)
            return i;
    if (sweeper->class_count == CLASS_LIMIT)
        return 0;
    sweeper->classes[sweeper->class_count] = class;
    return sweeper->class_count++;
}

static void visit_itself(struct sweeper *sweeper, struct series series)
{
    if (series.count > 1 && sweeper->sweep->class_of(series.first) == SWEEP_NO_CLASS)
        sweeper->sweep->visit(sweeper->sweep, series, series);
}

static void visit_pair(struct sweeper *sweeper, struct series earlier, struct series later)
{
    sweeper->pairs_left -= 1 + (earlier.count + later.count) / 16;
    sweeper->sweep->visit(sweeper->sweep, earlier, later);
}

static void visit_open(struct sweeper *sweeper, struct swept_series **link, struct series series)
{
    while (*link) {
        if ((*link)->series.first->high <= series.first->low) {
            *link = (*link)->next;
        } else {
            visit_pair(sweeper, (*link)->series, series);
            link = &(*link)->next;
        }
    }
}

/* The series that may reach the sweep's position are kept in one list for each class. */
static bool visit_by_spans(struct sweeper *sweeper, struct swept_series *cluster, uint32_t count)
{
    struct swept_series *open[CLASS_LIMIT] = {NULL};
    for (struct swept_series *next = cluster; next < cluster + count; next++) {
        if (sweeper->pairs_left <= 0)
            return false;
        visit_itself(sweeper, next->series);
        for (unsigned i = 0; i < sweeper->class_count; i++)
            if (i != next->class || i == 0)
                visit_open(sweeper, &open[i], next->series);
        next->next = open[next->class];
        open[next->class] = next;
    }
    return true;
}

static bool visit_listed(struct sweeper *sweeper, const struct swept_series *cluster,
                         uint32_t count, const pair_list *pairs)
{
    size_t at = 0;
    for (uint32_t later = 0; later < count; later++) {
        if (sweeper->pairs_left <= 0)
            return false;
        visit_itself(sweeper, cluster[later].series);
        for (; at < pairs->count && pairs->items[at].later == later; at++)
            visit_pair(sweeper, cluster[pairs->items[at].earlier].series, cluster[later].series);
    }
    return true;
}

static bool visit_cluster(struct sweeper *sweeper, struct swept_series *cluster, uint32_t count)
{
    uint32_t with_holes = 0;
    bool may_conflict = false;
    for (uint32_t i = 0; count >= FEW_WITH_HOLES && i < count; i++) {
        with_holes += !record_is_run(cluster[i].series.first);
        may_conflict |= cluster[i].class == 0 || cluster[i].class != cluster[0].class;
    }
    pair_list pairs = {0};
    bool is_listed = with_holes >= FEW_WITH_HOLES && may_conflict &&
                     interleaved_find_pairs(cluster, count, &pairs);
    bool is_whole = is_listed ? visit_listed(sweeper, cluster, count, &pairs)
                              : visit_by_spans(sweeper, cluster, count);
    VECTOR_FREE(&pairs);
    return is_whole;
}

/* A cluster is the series up to a gap between spans. */
bool sweep_run(struct sweep *sweep, struct access_record *records, uint32_t count)
{
    struct swept_series few[16];
    struct swept_series *cluster =
        count <= LENGTH_OF(few) ? few : reallocarray(NULL, count, sizeof *cluster);
    if (!cluster)
        return false;
    struct sweeper sweeper = {
        sweep, 1, {SWEEP_NO_CLASS}, PAIRS_AT_LEAST + (int64_t)count * PAIRS_PER_RECORD};
    bool is_whole = true;
    for (uint32_t at = 0; at < count && is_whole;) {
        uint32_t size = 0;
        int64_t reach = records[at].high;
        do {
            struct series series = series_at(records + at, records + count);
            cluster[size++] = (struct swept_series){
                series, .class = class_number(&sweeper, sweep->class_of(series.first))};
            reach = MAX(reach, series.first->high);
            at += series.count;
        } while (at < count && records[at].low < reach);
        is_whole = visit_cluster(&sweeper, cluster, size);
    }
    if (cluster != few)
        free(cluster);
    return is_whole;
}

bool series_find_unordered(struct series a, struct series b,
                           bool (*precedes)(const struct access_record *earlier,
                                            const struct access_record *later, void *context),
                           void *context, const struct access_record **found_a,
                           const struct access_record **found_b)
{
    for (uint32_t i = 0, j = 0; i < a.count && j < b.count;) {
        const struct access_record *left = &a.first[i], *right = &b.first[j];
        if (left != right && precedes(left, right, context)) {
            i++;
        } else if (left == right || precedes(right, left, context)) {
            j++;
        } else {
            *found_a = left;
            *found_b = right;
            return true;
        }
    }
    return false;
}
