/* The piggyback that carries this rank's vector clock with every message and collective. Call these
 * without rma_lock, on all ranks of the group at once. */
#pragma once

#include "state/rma/order/meeting.h"
#include "state/transport/group.h"

struct clock_hooks {
    /* Before each send and collective. */
    bool (*before_giving)(void);
    /* Sees the news of a blocking collective before the real call. */
    void (*preview)(struct call *call, const struct meeting_news *news);
    /* Under rma_lock: before a call's clock leaves, and after the one that it brings was learnt. */
    void (*sent)(struct call *call);
    void (*received)(struct call *call, const MPI_Status *status);
};

void clock_start(struct peer_group *group, const struct clock_hooks *clock_hooks);
void clock_stop(struct peer_group *group);

/* For partitions, with which no piggyback travels. Any rank may call these at any time. */
void clock_note_partition_ready(const struct call *call);
void clock_note_partition_arrived(const struct call *call);
