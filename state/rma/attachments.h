/* The memory that is attached to a dynamic window on this rank, and what is known of that on
 * others. Everything here needs order_lock. */
#pragma once

#include "base/intervals.h"
#include "state/rma/records/record.h"

struct attachment {
    int64_t low, high;
    uint64_t detached; /* a time of this rank; TIME_NEVER while it is attached */
    const struct stack *detached_at;
};

enum { REMOTE_ATTACHMENT_COUNT = 64 };

/* Memory that another rank has said is attached. */
struct remote_attachment {
    int rank;
    int64_t low, high;
};

struct attachments {
    VECTOR(struct attachment) live;     /* by address */
    VECTOR(struct attachment) detached; /* since the last exchange of records */
    bool is_incomplete;
    bool has_had_empty; /* regions of no bytes are not listed, yet may be detached */
    struct remote_attachment remote[REMOTE_ATTACHMENT_COUNT];
    unsigned next_remote; /* to be replaced */
};

void attachments_free(struct attachments *attachments);

void attachments_add(struct attachments *attachments, int64_t low, int64_t high);
/* False if nothing is attached at this address. */
bool attachments_remove(struct attachments *attachments, int64_t low, uint64_t now,
                        const struct stack *stack);

/* The first live one that ends above `address`, or NULL. */
const struct attachment *attachments_from(const struct attachments *attachments, int64_t address);
bool attachments_meet(const struct attachments *attachments, int64_t low, int64_t high);

/* Finds a byte of the access that is not attached. Memory that was detached after the time `since`
 * still counts. */
bool attachments_find_gap(const struct attachments *attachments, struct region region,
                          uint64_t since, int64_t *gap);
/* The latest detached memory that held this address, or NULL. */
const struct attachment *attachments_find_detached(const struct attachments *attachments,
                                                   int64_t address);
