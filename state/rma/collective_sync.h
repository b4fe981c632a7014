/* What the ranks tell each other about their windows in a blocking collective or a fence, so that
 * all of them decide alike whether to exchange their records after it. */
#pragma once

#include "state/order/calls.h"
#include "state/rma/window_group.h"

enum { FENCE_ASSERTION_COUNT = 2 }; /* MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED */

struct sync_summary {
    uint64_t groups_with_records; /* a set of window_group_bit */
    uint32_t rank_count;          /* ranks that have a window */
    uint32_t ready_count;         /* ranks with a ready window group of exactly the call's ranks */
    uint32_t threaded_count;      /* ranks on which several threads have called MPI */
    /* For a fence: 1 + a world rank that gave the assertion, and one that did not; or 0. */
    int32_t asserted_by[FENCE_ASSERTION_COUNT], omitted_by[FENCE_ASSERTION_COUNT];
};

/* A thread's latest blocking collective. */
struct collective_sync {
    uint64_t entered_at;  /* the time that this rank told the others */
    uint64_t call_number; /* of the call that `summary` belongs to */
    struct sync_summary summary;
};

extern _Thread_local struct collective_sync collective_sync;

/* Whether collective_sync is that of this call. It is not if the ranks told each other nothing. */
bool collective_sync_is_of(const struct call *call);

/* Fills in this rank's part. True if the call is a barrier among all ranks of the job, which have a
 * window together, and none of which has MPI_THREAD_MULTIPLE. Needs order_lock. */
bool sync_summary_write(struct sync_summary *summary, const struct call *call);
void sync_summary_merge(struct sync_summary *into, const struct sync_summary *other);
/* Whether all ranks of the group are in the call on `peers`, and know that. Needs order_lock. */
bool sync_summary_covers(const struct sync_summary *summary, const struct peer_group *peers,
                         struct window_group *group);
