/* Located accesses as chunks, on their way to the rank that judges them. Needs order_lock. */
#pragma once

#include "state/files/access.h"
#include "state/transport/framing.h"

/* What one rank judges at a time. */
enum { JUDGED_MAX_ACCESSES = 1 << 17, JUDGED_MAX_PARTS = 1 << 22 };

/* Chunks with lower tags are left alone, so a user may put its own beside these. */
enum { FILE_ACCESS_FIRST_TAG = 1 };

/* Writes accesses for one rank. It starts as zeros, and they must outlive it. */
struct access_writer {
    struct byte_buffer bytes;
    const struct clock *clock, *clock_at_sync; /* these four the reader knows already */
    const struct datatype *type;
    const struct stack *stack;
};

void file_accesses_write(struct access_writer *writer, int world_rank,
                         const struct file_access *access);
/* Adds what was written to `chunks`, under the reader's number as the tag, and starts afresh. */
void access_writer_finish(struct access_writer *writer, int member, struct byte_buffer *chunks);

/* Reads such chunks. False if some accesses did not fit. */
bool file_accesses_read(const struct byte_buffer *chunks, struct file_history *into);
