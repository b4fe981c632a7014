#include "state/rma/order/timeline.h"

struct lock rma_lock = {.may_favour = true};
struct timeline timeline;

void timeline_start(int world_rank, int world_size)
{
    if (timeline.slot_count)
        return;
    timeline.slot_count = world_size < CLOCK_MAX_SLOTS ? (unsigned)world_size : CLOCK_MAX_SLOTS;
    timeline.own_slot = ticks_slot(world_rank);
    timeline.shares_slots = world_size > CLOCK_MAX_SLOTS;
    timeline.view_version = 1;
}

void timeline_read(uint64_t *ticks)
{
    for (unsigned slot = 0; slot < timeline.slot_count; slot++)
        ticks[slot] = timeline.view.of[slot];
    ticks[timeline.own_slot] = timeline.now;
}

void timeline_learn(const uint64_t *ticks)
{
    timeline.has_news = true;
    if (!ticks_join(timeline.view.of, ticks, timeline.slot_count))
        return;
    timeline.view_version++;
    /* Another rank may share this slot. */
    if (timeline.now < ticks[timeline.own_slot])
        timeline.now = ticks[timeline.own_slot];
}

uint64_t timeline_mark(void)
{
    timeline.view_version++;
    return timeline.view.of[timeline.own_slot] = timeline_tick();
}
