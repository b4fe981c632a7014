#include "state/rma/attachments.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { DETACHED_LIMIT = 4096 };

void attachments_free(struct attachments *attachments)
{
    if (!attachments)
        return;
    free(attachments->live.items);
    free(attachments->detached.items);
    free(attachments);
}

/* The index of the first live one that ends above `address`. */
static size_t index_from(const struct attachments *attachments, int64_t address)
{
    return intervals_search(attachments->live.items, attachments->live.count,
                            sizeof(struct attachment), MAX(address, 0));
}

const struct attachment *attachments_from(const struct attachments *attachments, int64_t address)
{
    size_t index = index_from(attachments, address);
    return index < attachments->live.count ? &attachments->live.items[index] : NULL;
}

bool attachments_meet(const struct attachments *attachments, int64_t low, int64_t high)
{
    const struct attachment *next = attachments_from(attachments, low);
    return next && next->low < high;
}

void attachments_add(struct attachments *attachments, int64_t low, int64_t high)
{
    __auto_type live = &attachments->live;
    if (high <= low) {
        attachments->has_had_empty = true;
    } else if (attachments_meet(attachments, low, high) || !VECTOR_RESERVE(live, live->count + 1)) {
        /* The standard forbids overlap, which the search relies on, but libraries allow it. */
        attachments->is_incomplete = true;
    } else {
        size_t index = index_from(attachments, low);
        struct attachment *added = &live->items[index];
        memmove(added + 1, added, (live->count++ - index) * sizeof *added);
        *added = (struct attachment){low, high, TIME_NEVER, NULL};
    }
}

static void remember_detached(struct attachments *attachments, struct attachment gone)
{
    __auto_type detached = &attachments->detached;
    struct attachment *last = detached->count ? &detached->items[detached->count - 1] : NULL;
    if (detached->count > 0 &&
        (detached->count == DETACHED_LIMIT || (last->low == gone.low && last->high == gone.high))) {
        /* Counting too much as attached only hides errors. */
        gone.low = MIN(gone.low, last->low);
        gone.high = MAX(gone.high, last->high);
        *last = gone;
    } else if (!VECTOR_PUSH(detached, gone)) {
        attachments->is_incomplete = true;
    }
}

bool attachments_remove(struct attachments *attachments, int64_t low, uint64_t now,
                        const struct stack *stack)
{
    size_t index = index_from(attachments, low);
    if (index == attachments->live.count || attachments->live.items[index].low != low)
        return false;
    struct attachment *found = &attachments->live.items[index];
    remember_detached(attachments, (struct attachment){low, found->high, now, stack});
    memmove(found, found + 1, (--attachments->live.count - index) * sizeof *found);
    return true;
}

const struct attachment *attachments_find_detached(const struct attachments *attachments,
                                                   int64_t address)
{
    for (size_t i = attachments->detached.count; i-- > 0;) {
        const struct attachment *gone = &attachments->detached.items[i];
        if (gone->low <= address && address < gone->high)
            return gone;
    }
    return NULL;
}

struct gap_search {
    const struct attachments *attachments;
    uint64_t since;
    int64_t gap;
};

static bool span_is_attached(struct gap_search *search, int64_t low, int64_t high)
{
    while (low < high) {
        const struct attachment *holder = attachments_from(search->attachments, low);
        if (!holder || holder->low > low)
            holder = attachments_find_detached(search->attachments, low);
        if (!holder || holder->detached <= search->since) {
            search->gap = low;
            return false;
        }
        low = holder->high;
    }
    return true;
}

static bool run_is_attached(const struct run *run, void *search)
{
    return span_is_attached(search, (intptr_t)run->address, (intptr_t)run->address + run->bytes);
}

bool attachments_find_gap(const struct attachments *attachments, struct region region,
                          uint64_t since, int64_t *gap)
{
    struct gap_search search = {attachments, since, 0};
    uintptr_t low, high;
    if (attachments->is_incomplete || !region_span(region, &low, &high) ||
        span_is_attached(&search, (int64_t)low, (int64_t)high) ||
        region_walk(region, WALK_EVERYTHING, run_is_attached, &search))
        return false;
    *gap = search.gap;
    return true;
}
