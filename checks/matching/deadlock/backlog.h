/* The steps that a rank has yet to replay, in a form that another rank can go through. */
#pragma once

#include "state/messages/history.h"
#include "state/transport/byte_buffer.h"

enum { BACKLOG_MAX_STEPS = 8192 };

struct backlog_step {
    uint64_t awaited; /* a send's message, or else the peer's position */
    int32_t peer;
    uint16_t kind;        /* enum step_kind */
    uint16_t is_doubtful; /* a cycle through it proves nothing */
};

/* Where the receive for a message is posted. Each sender also has one with message 0, whose
 * `position` is a message's number: those below it that are not listed have had their receives. */
struct backlog_posting {
    uint64_t message, position;
    int64_t sender;
};

/* The postings follow the steps. */
struct backlog {
    uint64_t first; /* a position */
    uint32_t step_count, posting_count;
    struct backlog_step steps[];
};

static inline struct backlog_posting *backlog_postings(struct backlog *backlog)
{
    return (struct backlog_posting *)(backlog->steps + backlog->step_count);
}

/* Fills an empty byte buffer with this rank's. Hold peers_lock. */
void backlog_pack(struct byte_buffer *byte_buffer);
