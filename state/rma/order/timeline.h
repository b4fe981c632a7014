/* This rank's place in the happens-before order. Its threads count as one, in the order in which
 * they take rma_lock; every function here needs that lock. */
#pragma once

#include "base/lock.h"
#include "state/rma/order/ticks.h"

/* Guards everything in state/rma/. */
extern struct lock rma_lock;

struct timeline {
    unsigned slot_count, own_slot;
    bool shares_slots;
    bool has_news; /* of any other rank, by any way, since its only window was made */
    uint64_t now;
    /* What an access that starts now is known to follow. Its own slot lags behind `now`, so that
     * the accesses between two pieces of news share one view. */
    struct ticks view;
    uint64_t view_version;
    /* Called before order is given or taken, if loads and stores are being watched. */
    void (*before_event)(void);
};

extern struct timeline timeline;

void timeline_start(int world_rank, int world_size);

static inline uint64_t timeline_tick(void)
{
    return ++timeline.now;
}

static inline void timeline_prepare_event(void)
{
    if (timeline.before_event)
        timeline.before_event();
}

/* Everything that has happened before now: `slot_count` words. */
void timeline_read(uint64_t *ticks);
/* What follows comes after `ticks`. */
void timeline_learn(const uint64_t *ticks);
/* Starts a new view that includes the present, and returns the present. */
uint64_t timeline_mark(void);
