#include "state/rma/records/record.h"

#include "base/pool.h"
#include "state/datatype/intersection.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 2, KEPT_CAPACITY = 512 };

/* All views of a process have one size. Needs rma_lock. */
static struct pool view_pool;

struct region record_region(const struct access_record *record)
{
    if (!record->type)
        return (struct region){(char *)record->low, record->high - record->low, datatype_byte()};
    struct region region = {.count = record->count, .type = record->type};
    int64_t low = 0, high = 0;
    region_offsets(region, &low, &high);
    region.address = (char *)(record->low - low);
    return region;
}

bool records_intersect(const struct access_record *a, const struct access_record *b, int64_t *first)
{
    if (a->high <= b->low || b->high <= a->low)
        return false;
    if (record_is_run(a) && record_is_run(b)) {
        *first = a->low > b->low ? a->low : b->low;
        return true;
    }
    uintptr_t common;
    if (!regions_intersect(record_region(a), record_region(b), &common))
        return false;
    *first = (int64_t)common;
    return true;
}

void record_retain(const struct access_record *record)
{
    if (record->type)
        datatype_retain(record->type);
    if (record->view)
        record->view->references++;
}

void record_release(const struct access_record *record)
{
    if (record->type)
        datatype_release(record->type);
    view_release(record->view);
}

bool records_grow(struct records *records)
{
    uint32_t capacity =
        records->capacity ? records->capacity + records->capacity / 2 : FIRST_CAPACITY;
    struct access_record *items = reallocarray(records->items, capacity, sizeof *items);
    if (!items)
        return false;
    records->items = items;
    records->capacity = capacity;
    return true;
}

void records_truncate(struct records *records, uint32_t count)
{
    while (records->count > count)
        record_release(&records->items[--records->count]);
    if (records->count == 0)
        records_forget(records);
}

void records_forget(struct records *records)
{
    records->count = 0;
    if (records->capacity > KEPT_CAPACITY) {
        free(records->items);
        *records = (struct records){0};
    }
}

void records_free(struct records *records)
{
    records_truncate(records, 0);
    free(records->items);
    *records = (struct records){0};
}

struct view *view_new(const uint64_t *ticks, unsigned slot_count)
{
    struct view *view = pool_take(&view_pool, sizeof *view + slot_count * sizeof *ticks);
    if (view) {
        *view = (struct view){.references = 1};
        memcpy(view->ticks, ticks, slot_count * sizeof *ticks);
    }
    return view;
}

void view_release(struct view *view)
{
    if (!view || --view->references > 0)
        return;
    if (view->widest)
        free(view->widest);
    pool_give(&view_pool, view);
}
