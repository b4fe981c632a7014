/* Files that were written anew, and still end as they did before. Whether that is meant shows only
 * in what the whole job does with the file, so each open is summed up, and judged at the end.
 * Everything here needs order_lock. */
#pragma once

#include "state/files/open_file.h"
#include "state/transport/byte_buffer.h"

struct open_summary {
    uint64_t identity;
    int64_t old_size;
    struct file_usage usage;
    int rank;
    bool is_short_write; /* by itself, it leaves a stale tail */
    const char *path;
    const struct stack *opened_at;
};

typedef VECTOR(struct open_summary) summary_list;

/* Of the opens of which this rank was member 0. */
extern summary_list open_summaries;
extern bool open_summaries_are_incomplete;

/* At the close, on member 0, once `file->usage` is that of all members. */
void open_summaries_add(struct open_file *file);
bool open_summaries_have_short_write(void);

void open_summary_write(struct byte_buffer *into, const struct open_summary *summary);
/* From chunks that hold what was written. The list is sorted by file, and points into them. */
void open_summaries_read(const struct byte_buffer *chunks, summary_list *into);

const char *open_summaries_name(const summary_list *sorted, uint64_t identity);
void stale_tails_check(const summary_list *sorted);
