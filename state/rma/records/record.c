#include "state/rma/records/record.h"

#include "state/datatype/intersection.h"

#include <sys/param.h>

bool record_describe_buffer(struct access_record *record, struct region region, bool is_written)
{
    if (!region_span(region, (uintptr_t *)&record->low, (uintptr_t *)&record->high))
        return false;
    record->type = region_is_run(region) ? NULL : region.type;
    record->count = record->type ? region.count : 0;
    record->kind = is_written ? RECORD_WRITE : RECORD_READ;
    record->source = SOURCE_BUFFER;
    return true;
}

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
        *first = MAX(a->low, b->low);
        return true;
    }
    uintptr_t common;
    if (!regions_intersect(record_region(a), record_region(b), &common))
        return false;
    *first = (int64_t)common;
    return true;
}

bool records_add_copy(record_list *records, const struct access_record *record)
{
    if (!VECTOR_PUSH(records, *record))
        return false;
    record_retain(record);
    return true;
}

void records_truncate(record_list *records, size_t count)
{
    while (records->count > count)
        record_release(&records->items[--records->count]);
    records_trim(records);
}

void records_free(record_list *records)
{
    records_truncate(records, 0);
    VECTOR_FREE(records);
}
