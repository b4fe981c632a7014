#include "checks/files/exchange.h"

#include "checks/files/race_report.h"
#include "checks/rma/routing.h"
#include "checks/wait.h"
#include "report/rank.h"
#include "state/files/contacts.h"
#include "state/files/recording.h"
#include "state/files/transport.h"

#include <sys/param.h>

enum {
    DUE_CHECK_PERIOD = 16, /* collective accesses */
    DUE_ACCESSES = FILE_HISTORY_MAX_ACCESSES / 4,
    DUE_PARTS = FILE_HISTORY_MAX_PARTS / 8,
    SMALL_TYPE_PARTS = 1 << 10,
};

void file_reduce(struct call *call, struct peer_group *group, enum file_step step, void *value,
                 size_t size, exchange_merge *merge)
{
    struct byte_buffer bytes = {0};
    byte_buffer_append(&bytes, value, size);
    exchange_run(call, group, file_step_key(group, step), &bytes, merge);
    memcpy(value, bytes.bytes, size);
    byte_buffer_free(&bytes);
}

/* What the histories of some ranks hold. */
struct span {
    int64_t low, high;
    int64_t count, parts;
    double lengths; /* the sum of the accesses' spans */
    uint32_t has_writes, may_lack_order;
};

static void merge_spans(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    struct span *ours = (struct span *)into->bytes;
    const struct span *theirs = bytes;
    ours->low = MIN(ours->low, theirs->low);
    ours->high = MAX(ours->high, theirs->high);
    ours->count += theirs->count;
    ours->parts += theirs->parts;
    ours->lengths += theirs->lengths;
    ours->has_writes |= theirs->has_writes;
    ours->may_lack_order |= theirs->may_lack_order;
}

/* An access that is not located is left with no bytes. */
static struct span locate(struct file_history *history, uint64_t gave_order_at)
{
    struct span span = {.low = FILE_SIZE_LIMIT};
    const struct datatype *last_type = NULL;
    VECTOR_EACH (access, &history->accesses) {
        struct access_record *record = &access->record;
        if (span.parts > JUDGED_MAX_PARTS || !file_access_locate(access)) {
            record->high = 0;
            file_history_note_dropped();
            continue;
        }
        access->has_given_order = gave_order_at >= record->done;
        access->has_given_order_since_sync = gave_order_at >= access->synced_after;
        span.has_writes |= record_writes(record);
        if (access->is_truncation)
            continue;
        span.low = MIN(span.low, record->low);
        span.high = MAX(span.high, record->high);
        span.count++;
        span.lengths += (double)(record->high - record->low);
        if (record->type && record->type != last_type)
            span.parts += (last_type = record->type)->total_parts;
    }
    return span;
}

/* Each judge gets the accesses that reach into its slice of the file. A slice is no shorter than
 * the average access, so that most accesses go to one or two judges. */
struct slices {
    int64_t low, length;
    int count;
};

static struct slices slices_of(const struct span *span, int member_count)
{
    int64_t average = (int64_t)(span->lengths / (double)span->count);
    int64_t length = MAX((span->high - span->low) / member_count + 1, average);
    return (struct slices){span->low, length, (int)((span->high - span->low - 1) / length + 1)};
}

static int slice_at(struct slices slices, int64_t offset)
{
    return (int)MIN(MAX(offset - slices.low, 0) / slices.length, slices.count - 1);
}

/* What the judges could not take is not sent either. */
static void write_by_slices(const struct open_file *file, const struct file_history *history,
                            const struct span *span, struct byte_buffer *chunks)
{
    struct slices slices = slices_of(span, file->peers->size);
    struct access_writer *writers = peers_allocate((size_t)slices.count * sizeof *writers);
    double share = (double)JUDGED_MAX_ACCESSES * slices.count / (double)span->count;
    double left = MAX(share * (double)history->accesses.count, 1);
    bool sends_large_types = span->parts / slices.count <= JUDGED_MAX_PARTS;
    VECTOR_EACH (access, &history->accesses) {
        const struct access_record *record = &access->record;
        if (record->high == 0)
            continue;
        if (left-- <= 0 ||
            (!sends_large_types && record->type && record->type->total_parts > SMALL_TYPE_PARTS)) {
            file_history_note_dropped();
            continue;
        }
        for (int i = slice_at(slices, record->low); i <= slice_at(slices, record->high - 1); i++)
            file_accesses_write(&writers[i], peer_group_world_rank(file->peers, i), access);
    }
    for (int i = 0; i < slices.count; i++)
        access_writer_finish(&writers[i], i, chunks);
    free(writers);
}

static void judge_slice(const struct open_file *file, const struct span *span,
                        const struct byte_buffer *chunks)
{
    struct slices slices = slices_of(span, file->peers->size);
    struct file_history arrived = {0};
    if (!file_accesses_read(chunks, &arrived))
        file_history_note_dropped();
    int64_t low = slices.low + file->peers->self * slices.length;
    struct file_judge judge = {low, low + slices.length, span->may_lack_order, .name = file->name,
                               .report = file_race_report};
    if (!file_judge_run(&judge, arrived.accesses.items, arrived.accesses.count))
        file_history_note_dropped();
    file_history_free(&arrived);
}

void file_exchange_history(struct call *call, struct open_file *file, uint64_t gave_order_at)
{
    lock_acquire(&order_lock);
    struct file_history history = file->history;
    file->history = (struct file_history){0};
    bool is_unseen = contacts_are_unseen();
    struct span span = locate(&history, is_unseen ? TIME_NEVER - 1 : gave_order_at);
    span.may_lack_order = file->may_lack_order || is_unseen;
    lock_release(&order_lock);
    file_reduce(call, file->peers, STEP_SPAN, &span, sizeof span, merge_spans);

    struct byte_buffer chunks = {0};
    bool may_conflict = span.has_writes && span.count > 0;
    lock_acquire(&order_lock);
    if (may_conflict)
        write_by_slices(file, &history, &span, &chunks);
    file_history_free(&history);
    lock_release(&order_lock);
    if (!may_conflict)
        return;
    routing_run(call, file->peers, file_step_key(file->peers, STEP_ROUTE), &chunks, NULL);
    lock_acquire(&order_lock);
    judge_slice(file, &span, &chunks);
    lock_release(&order_lock);
    byte_buffer_free(&chunks);
}

void file_exchange_if_due(struct call *call, struct open_file *file)
{
    if (!file->is_judged || ++file->collective_count % DUE_CHECK_PERIOD != 0)
        return;
    lock_acquire(&order_lock);
    uint64_t is_due =
        file->history.accesses.count >= DUE_ACCESSES || file->history.parts >= DUE_PARTS;
    lock_release(&order_lock);
    file_reduce(call, file->peers, STEP_DUE, &is_due, sizeof is_due, exchange_merge_sums);
    if (!is_due)
        return;
    rank_note_limit(RULES(RULE_IO_RACE), "io-race over a long time",
                    "the accesses to a file were judged in batches, and not across them");
    file_exchange_history(call, file, TIME_NEVER - 1);
}
