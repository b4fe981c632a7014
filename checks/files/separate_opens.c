/* At the end of the job, all that is known of one file goes to one rank. */
#include "checks/files/exchange.h"
#include "checks/files/race_report.h"
#include "checks/files/stale_tail.h"
#include "checks/rma/routing.h"
#include "state/files/contacts.h"
#include "state/files/recording.h"
#include "state/files/transport.h"

enum { HAS_PARTIAL_WRITES = 1, HAS_SHORT_WRITES = 2, HAS_LOST_OPENS = 4 };

static void merge_bits(struct byte_buffer *into, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        into->bytes[i] = (char)(into->bytes[i] | ((const char *)bytes)[i]);
}

static int judge_of(uint64_t identity, const struct peer_group *world)
{
    return (int)(identity / 2 % (uint64_t)world->size);
}

static int compare_scopes(const void *left, const void *right)
{
    const struct file_access *a = left, *b = right;
    if (a->identity != b->identity)
        return a->identity < b->identity ? -1 : 1;
    return (a->phase > b->phase) - (a->phase < b->phase);
}

static void write_opens(const struct peer_group *world, const struct phases *with_contact,
                        struct byte_buffer *chunks)
{
    struct access_writer writer = {0};
    int judge = 0;
    VECTOR_SORT(&partial_history.accesses, compare_scopes);
    VECTOR_EACH (access, &partial_history.accesses) {
        if (phases_have(with_contact, access->phase) || !file_access_locate(access))
            continue;
        if (judge != judge_of(access->identity, world)) {
            access_writer_finish(&writer, judge, chunks);
            judge = judge_of(access->identity, world);
        }
        file_accesses_write(&writer, judge, access);
    }
    access_writer_finish(&writer, judge, chunks);
    VECTOR_EACH (summary, &open_summaries) {
        open_summary_write(&writer.bytes, summary);
        access_writer_finish(&writer, judge_of(summary->identity, world), chunks);
    }
}

static void judge_opens(const struct byte_buffer *chunks, bool knows_all_opens)
{
    struct file_history arrived = {0};
    summary_list summaries = {0};
    if (!file_accesses_read(chunks, &arrived))
        file_history_note_dropped();
    open_summaries_read(chunks, &summaries);
    VECTOR_SORT(&arrived.accesses, compare_scopes);
    const struct file_access *accesses = arrived.accesses.items;
    for (size_t first = 0, end = 0; first < arrived.accesses.count; first = end) {
        while (end < arrived.accesses.count && !compare_scopes(&accesses[first], &accesses[end]))
            end++;
        struct file_judge judge = {0, FILE_SIZE_LIMIT, .is_across_opens = true,
                                   open_summaries_name(&summaries, accesses[first].identity),
                                   file_race_report};
        if (!file_judge_run(&judge, accesses + first, end - first))
            file_history_note_dropped();
    }
    if (knows_all_opens)
        stale_tails_check(&summaries);
    VECTOR_FREE(&summaries);
    file_history_free(&arrived);
}

static bool has_partial_writes(void)
{
    VECTOR_EACH (access, &partial_history.accesses)
        if (record_writes(&access->record))
            return true;
    return false;
}

void file_exchange_opens(struct call *call, struct peer_group *world)
{
    lock_acquire(&order_lock);
    struct phases with_contact = phases_with_contact;
    uint64_t flags = (has_partial_writes() ? HAS_PARTIAL_WRITES : 0) |
                     (open_summaries_have_short_write() ? HAS_SHORT_WRITES : 0) |
                     (open_summaries_are_incomplete ? HAS_LOST_OPENS : 0);
    lock_release(&order_lock);
    file_reduce(call, world, STEP_DUE, &flags, sizeof flags, merge_bits);
    if (!(flags & (HAS_PARTIAL_WRITES | HAS_SHORT_WRITES)))
        return;
    file_reduce(call, world, STEP_SPAN, &with_contact, sizeof with_contact, merge_bits);
    struct byte_buffer chunks = {0};
    lock_acquire(&order_lock);
    write_opens(world, &with_contact, &chunks);
    file_history_free(&partial_history);
    lock_release(&order_lock);
    routing_run(call, world, file_step_key(world, STEP_ROUTE), &chunks, NULL);
    lock_acquire(&order_lock);
    judge_opens(&chunks, !(flags & HAS_LOST_OPENS));
    lock_release(&order_lock);
    byte_buffer_free(&chunks);
}
