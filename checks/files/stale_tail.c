#include "checks/files/stale_tail.h"

#include "report/finding.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/transport/stack_dictionary.h"

#include <inttypes.h>

enum { MAX_SUMMARIES = 1 << 14, HEADER_FRACTION = 8 };
enum { TAG_SUMMARY };                     /* of the whole, beside accesses */
enum { TAG_FIELDS, TAG_PATH, TAG_STACK }; /* within it */

summary_list open_summaries;
bool open_summaries_are_incomplete;

static bool is_short_write(const struct open_file *file)
{
    const struct file_usage *usage = &file->usage;
    int64_t old_size = file->facts.size;
    /* Without MPI_MODE_CREATE the program counts on the old file, and so updates it. */
    bool starts_anew = file->access_mode & MPI_MODE_CREATE &&
                       !(file->access_mode & (MPI_MODE_APPEND | MPI_MODE_DELETE_ON_CLOSE));
    bool is_header = usage->writer_count == 1 && usage->high <= old_size / HEADER_FRACTION;
    return starts_anew && !usage->uses && usage->low == 0 && usage->high < old_size &&
           usage->bytes > usage->high / 2 && !is_header;
}

static bool repeats_the_last(const struct open_summary *summary)
{
    const struct open_summary *last =
        open_summaries.count ? &open_summaries.items[open_summaries.count - 1] : NULL;
    return last && last->identity == summary->identity && last->old_size == summary->old_size &&
           last->is_short_write == summary->is_short_write &&
           memcmp(&last->usage, &summary->usage, sizeof last->usage) == 0;
}

void open_summaries_add(struct open_file *file)
{
    struct open_summary summary = {file->facts.identity, file->facts.size,     file->usage,
                                   lifecycle.world_rank, is_short_write(file), file->path,
                                   file->opened_at};
    if (!summary.identity || repeats_the_last(&summary))
        return;
    if (open_summaries.count < MAX_SUMMARIES && VECTOR_PUSH(&open_summaries, summary)) {
        file->path = NULL;
        return;
    }
    open_summaries_are_incomplete = true;
    rank_note_limit(RULES(RULE_STALE_FILE_TAIL), "stale-file-tail",
                    "a rank opened more than 16384 files");
}

bool open_summaries_have_short_write(void)
{
    VECTOR_EACH (summary, &open_summaries)
        if (summary->is_short_write)
            return true;
    return false;
}

void open_summary_write(struct byte_buffer *into, const struct open_summary *summary)
{
    size_t begin = chunk_begin(into, TAG_SUMMARY);
    chunk_append(into, TAG_FIELDS, summary, sizeof *summary);
    chunk_append(into, TAG_PATH, summary->path, strlen(summary->path) + 1);
    if (summary->is_short_write)
        stack_dictionary_write(into, TAG_STACK, summary->opened_at, STACK_IN_FULL);
    chunk_end(into, begin);
}

static int compare_files(const void *left, const void *right)
{
    const struct open_summary *a = left, *b = right;
    return (a->identity > b->identity) - (a->identity < b->identity);
}

void open_summaries_read(const struct byte_buffer *chunks, summary_list *into)
{
    CHUNK_EACH (chunk, chunks->bytes, chunks->size) {
        const struct chunk *whole = chunk_find(chunk->bytes, chunk->size, TAG_SUMMARY);
        const struct chunk *fields =
            whole ? chunk_find(whole->bytes, whole->size, TAG_FIELDS) : NULL;
        const struct chunk *path = fields ? chunk_find(whole->bytes, whole->size, TAG_PATH) : NULL;
        if (!path)
            continue;
        struct open_summary summary;
        memcpy(&summary, fields->bytes, sizeof summary);
        summary.path = path->bytes;
        summary.opened_at = stack_dictionary_read(chunk_find(whole->bytes, whole->size, TAG_STACK));
        PEERS_PUSH(into, summary);
    }
    VECTOR_SORT(into, compare_files);
}

const char *open_summaries_name(const summary_list *sorted, uint64_t identity)
{
    const struct open_summary key = {.identity = identity};
    const struct open_summary *found =
        sorted->count ? bsearch(&key, sorted->items, sorted->count, sizeof key, compare_files)
                      : NULL;
    return found ? found->path : "a file";
}

/* A file may be written in pieces, by several opens and in any order. An open that wrote it from
 * its start, when it was shorter, only made the old file. */
static bool explains(const struct open_summary *other, const struct open_summary *shorter)
{
    return other->usage.uses || (other->usage.high > shorter->usage.high &&
                                 (other->usage.low > 0 || other->old_size >= shorter->old_size));
}

/* The program may have cut it by other means. */
static bool has_changed_size(const struct open_summary *summary)
{
    char *path;
    struct file_facts facts = file_facts_of(summary->path, &path);
    free(path);
    return facts.identity == summary->identity && facts.size != summary->old_size;
}

static COLD void report(const struct open_summary *summary)
{
    struct finding *finding =
        finding_begin(RULE_STALE_FILE_TAIL, "MPI_File_open", summary->opened_at);
    if (!finding)
        return;
    finding_message(finding, "a file is written from its start, and keeps the end of an older one");
    finding_detail(finding,
                   "%s had %" PRId64 " bytes; the writes end after %" PRId64
                   ", so the last %" PRId64 " are old",
                   summary->path, summary->old_size, summary->usage.high,
                   summary->old_size - summary->usage.high);
    finding_add_rank(finding, summary->rank);
    finding_emit(finding);
}

void stale_tails_check(const summary_list *sorted)
{
    const struct open_summary *items = sorted->items;
    for (size_t first = 0, end = 0; first < sorted->count; first = end) {
        const struct open_summary *longest = NULL;
        for (; end < sorted->count && items[end].identity == items[first].identity; end++)
            if (items[end].is_short_write &&
                (!longest || items[end].usage.high > longest->usage.high))
                longest = &items[end];
        for (size_t i = first; longest && i < end; i++)
            if (explains(&items[i], longest))
                longest = NULL;
        if (longest && !has_changed_size(longest))
            report(longest);
    }
}
