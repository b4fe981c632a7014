/* The ranks behind one or more windows. They exchange the records of all those windows together.
 * Everything here needs order_lock. */
#pragma once

#include "state/rma/order/possible.h"
#include "state/transport/group.h"

/* Fence epochs are judged one by one at first, and then in batches, which saves messages. */
enum { EAGER_EXCHANGES = 256, BATCH_RECORDS = 128 };

/* What a window has for the next exchange: no records, less than a batch, or records that are to
 * go at the first chance. */
enum backlog { BACKLOG_NONE, BACKLOG_SOME, BACKLOG_DUE, BACKLOG_COUNT };

struct window_group {
    uint64_t id; /* a hash of the members, in their order */
    struct peer_group *peers;
    unsigned window_count;
    unsigned windows_with[BACKLOG_COUNT];
    bool is_ready;          /* every member is known to have it */
    bool is_threaded;       /* a member has MPI_THREAD_MULTIPLE; such a group is never freed */
    bool is_under_valgrind; /* a member is, and needs to know at once what was written */
    bool has_other_windows; /* this rank has had a window with ranks outside the group */
    uint64_t exchange_count;
    struct known_relation {
        uint64_t peers_id;
        unsigned relation;
    } known[4];
    struct window_group *next;
};

/* In the order of their ids. */
extern struct window_group *window_groups;

/* Counts one more window; NULL if memory ran out. These two also need peers_lock. */
struct window_group *window_group_join(struct peer_group *peers);
void window_group_leave(struct window_group *group);
/* For a window that is not checked across ranks. */
void window_groups_note_unchecked(void);

enum relation { RELATION_KNOWN = 1, PEERS_INCLUDE_GROUP = 2, PEERS_WITHIN_GROUP = 4 };

/* A set of enum relation. `peers` may be NULL, for unknown processes. */
unsigned window_group_relation(struct window_group *group, const struct peer_group *peers);
bool window_group_is_whole_job(const struct window_group *group);

static inline sync_object window_group_outside(const struct window_group *group)
{
    return sync_object_of(group->id, SYNC_OBJECT_OUTSIDE, 0, 0);
}

/* Its place in a set of groups, which another group may share. */
static inline uint64_t window_group_bit(const struct window_group *group)
{
    return (uint64_t)1 << group->id % 64;
}
