#include "state/rma/collective_sync.h"

#include "state/lifecycle.h"
#include "state/thread.h"
#include "state/transport/lock.h"

_Thread_local struct collective_sync collective_sync;

bool collective_sync_is_of(const struct call *call)
{
    return collective_sync.call_number == call->thread->call_count;
}

static bool has_records_to_exchange(const struct window_group *group)
{
    bool is_eager = group->is_under_valgrind || group->exchange_count < EAGER_EXCHANGES;
    return group->windows_with[BACKLOG_DUE] > 0 ||
           (is_eager && group->windows_with[BACKLOG_SOME] > 0) ||
           (possible_order_is_in_use && group->window_count > 0);
}

/* Groups with the same ranks in another order are not told apart, so only the first counts. */
static struct window_group *first_group_of(const struct peer_group *peers)
{
    enum { SAME_RANKS = RELATION_KNOWN | PEERS_INCLUDE_GROUP | PEERS_WITHIN_GROUP };
    struct window_group *group = window_groups;
    while (group && window_group_relation(group, peers) != SAME_RANKS)
        group = group->next;
    return group;
}

bool sync_summary_write(struct sync_summary *summary, const struct call *call)
{
    bool has_threads = peers_may_be_concurrent();
    *summary = (struct sync_summary){.rank_count = 1, .threaded_count = has_threads};
    const struct peer_group *peers = call_group(call);
    if (!peers || !call_is_barrier(call))
        return false;
    const struct window_group *same = first_group_of(peers);
    summary->ready_count = same && same->is_ready;
    for (struct window_group *group = window_groups; group; group = group->next)
        if (group->is_ready && has_records_to_exchange(group) &&
            window_group_relation(group, peers) & PEERS_INCLUDE_GROUP)
            summary->groups_with_records |= window_group_bit(group);

    static const int bits[FENCE_ASSERTION_COUNT] = {MPI_MODE_NOPRECEDE, MPI_MODE_NOSUCCEED};
    for (unsigned i = 0; call_is(call, FN_Win_fence) && i < FENCE_ASSERTION_COUNT; i++) {
        bool is_asserted = ((const struct window_sync *)call)->assertion & bits[i];
        (is_asserted ? summary->asserted_by : summary->omitted_by)[i] = lifecycle.world_rank + 1;
    }
    return summary->ready_count && !same->is_threaded && window_group_is_whole_job(same);
}

static void keep_lowest_rank(int32_t *into, int32_t other)
{
    if (other && (!*into || other < *into))
        *into = other;
}

void sync_summary_merge(struct sync_summary *into, const struct sync_summary *other)
{
    into->groups_with_records |= other->groups_with_records;
    into->rank_count += other->rank_count;
    into->ready_count += other->ready_count;
    into->threaded_count += other->threaded_count;
    for (unsigned i = 0; i < FENCE_ASSERTION_COUNT; i++) {
        keep_lowest_rank(&into->asserted_by[i], other->asserted_by[i]);
        keep_lowest_rank(&into->omitted_by[i], other->omitted_by[i]);
    }
}

bool sync_summary_covers(const struct sync_summary *summary, const struct peer_group *peers,
                         struct window_group *group)
{
    if (!(window_group_relation(group, peers) & PEERS_INCLUDE_GROUP))
        return false;
    if (!group->is_threaded)
        return true;
    /* Another thread may have made the group while one rank was already waiting in this call. */
    if (summary->threaded_count == 0)
        return summary->rank_count == (uint32_t)peers->size;
    return summary->ready_count == (uint32_t)peers->size && group == first_group_of(peers);
}
