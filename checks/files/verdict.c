#include "checks/files/verdict.h"

#include "state/rma/records/sweep.h"

enum { CLASS_OF_READS = 1 };

struct search {
    struct sweep sweep;
    const struct file_judge *judge;
    const struct file_access *accesses;
};

/* The sweep sorts copies of the records. A file has no fences, so that field holds the index of
 * each copy's access. */
static const struct file_access *access_of(const struct search *search,
                                           const struct access_record *record)
{
    return &search->accesses[record->fence];
}

static bool writes(const struct file_access *access)
{
    return record_writes(&access->record);
}

static bool write_the_same(const struct file_access *a, const struct file_access *b)
{
    return writes(a) && writes(b) && a->checksum == b->checksum && a->record.low == b->record.low &&
           a->record.high == b->record.high &&
           a->range.bytes * a->range.count == b->range.bytes * b->range.count;
}

static bool is_spared_by(const struct file_access *truncation, const struct file_access *other)
{
    return truncation->is_truncation &&
           (other->is_truncation ||
            (!writes(other) && (truncation->old_size <= truncation->record.low ||
                                truncation->old_size <= other->record.low)));
}

/* Whether the result is defined in whichever order the two come, or is another judge's to say. */
static bool is_harmless(const struct file_judge *judge, const struct file_access *a,
                        const struct file_access *b)
{
    bool is_same_rank = a->record.origin == b->record.origin;
    if ((judge->is_across_opens && (a->opened_by == b->opened_by || is_same_rank)) ||
        (a->is_of_other_handle && b->is_of_other_handle))
        return true;
    if (a->handle == b->handle &&
        ((a->is_atomic && b->is_atomic) || (is_same_rank && a->is_blocking && b->is_blocking) ||
         (a->shared_turn && a->shared_turn == b->shared_turn)))
        return true;
    return write_the_same(a, b) || is_spared_by(a, b) || is_spared_by(b, a);
}

static bool may_precede(const struct file_judge *judge, const struct file_access *earlier,
                        const struct file_access *later)
{
    const struct access_record *record = &earlier->record;
    if (record->origin == later->record.origin)
        return record->done < later->record.issued;
    if (judge->is_across_opens || (earlier->collective && earlier->handle == later->handle &&
                                   earlier->collective == later->collective))
        return false;
    return stamp_precedes(record_stamp(record, record->done), later->record.clock) !=
               PRECEDES_NOT ||
           (judge->may_lack_order && earlier->has_given_order);
}

/* A read that is over cannot see a later write, and libraries truncate past any cache. */
static bool may_be_synced(const struct file_judge *judge, const struct file_access *earlier,
                          const struct file_access *later)
{
    if (!writes(earlier) || earlier->is_truncation || later->is_truncation)
        return true;
    if (earlier->record.origin == later->record.origin)
        return earlier->handle == later->handle || earlier->synced_after <= later->synced_before;
    return earlier->synced_after != TIME_NEVER &&
           (stamp_precedes(record_stamp(&earlier->record, earlier->synced_after),
                           later->clock_at_sync) != PRECEDES_NOT ||
            (judge->may_lack_order && earlier->has_given_order_since_sync));
}

static bool is_ordered(const struct access_record *earlier, const struct access_record *later,
                       void *context)
{
    const struct search *search = context;
    const struct file_access *a = access_of(search, earlier), *b = access_of(search, later);
    return may_precede(search->judge, a, b) || is_harmless(search->judge, a, b);
}

static bool is_consistent(const struct access_record *earlier, const struct access_record *later,
                          void *context)
{
    const struct search *search = context;
    const struct file_access *a = access_of(search, earlier), *b = access_of(search, later);
    return (may_precede(search->judge, a, b) && may_be_synced(search->judge, a, b)) ||
           is_harmless(search->judge, a, b);
}

static void visit(struct sweep *sweep, struct series left, struct series right)
{
    struct search *search = CONTAINER_OF(sweep, struct search, sweep);
    const struct file_judge *judge = search->judge;
    const struct access_record *a, *b;
    int64_t offset;
    if (!(series_find_unordered(left, right, is_ordered, search, &a, &b) ||
          series_find_unordered(left, right, is_consistent, search, &a, &b)) ||
        !records_intersect(a, b, &offset) || offset < judge->low || offset >= judge->high)
        return;
    bool is_a_first = is_ordered(a, b, search);
    struct file_race race = {access_of(search, is_a_first ? a : b),
                             access_of(search, is_a_first ? b : a), offset,
                             is_a_first || is_ordered(b, a, search)};
    judge->report(judge, &race);
}

static uint64_t class_of(const struct access_record *record)
{
    return record_writes(record) ? SWEEP_NO_CLASS : CLASS_OF_READS;
}

bool file_judge_run(const struct file_judge *judge, const struct file_access *accesses,
                    size_t count)
{
    if (count < 2)
        return true;
    struct access_record *records = reallocarray(NULL, count, sizeof *records);
    if (!records)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        records[i] = accesses[i].record;
        records[i].fence = i;
    }
    struct search search = {{class_of, visit}, judge, accesses};
    bool is_whole = sweep_run(&search.sweep, records, sweep_sort(records, (uint32_t)count));
    free(records);
    return is_whole;
}
