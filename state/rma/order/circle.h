/* The ranks behind one or more windows. They judge all those windows' accesses together. */
#pragma once

#include "state/rma/order/handoff.h"
#include "state/transport/group.h"

enum relation { RELATION_KNOWN = 1, GROUP_CONTAINS_CIRCLE = 2, GROUP_WITHIN_CIRCLE = 4 };

struct circle {
    uint64_t id; /* a hash of the members, in their order */
    struct peer_group *group;
    unsigned window_count;
    bool is_ready;           /* every member is known to have it */
    bool is_threaded;        /* a member has MPI_THREAD_MULTIPLE; such a circle is never freed */
    bool is_observed;        /* a member needs to know at once what was written */
    bool has_shared_members; /* this rank has had a window with ranks outside it */
    uint64_t judgement_count;
    struct {
        uint64_t group_id;
        unsigned relation;
    } known[4];
    struct circle *next;
};

/* In the order of their ids. These need rma_lock. */
extern struct circle *circles;

/* Counts one more window. NULL if memory ran out. A new circle takes over a reference to the
 * group, and then `*is_new` is set. */
struct circle *circle_join(struct peer_group *group, bool *is_new);
/* Counts one fewer. If that frees the circle, returns its reference to the group. */
struct peer_group *circle_leave(struct circle *circle);
/* Tells the circles about a window that is not checked across ranks. */
void circles_note_unchecked_window(void);

/* A set of enum relation. `group` may be NULL, for unknown processes. */
unsigned circle_relation(struct circle *circle, const struct peer_group *group);
bool circle_is_whole_job(const struct circle *circle);

static inline handoff_channel circle_outside(const struct circle *circle)
{
    return channel_of(circle->id, CHANNEL_OUTSIDE, 0, 0);
}

/* Its place in a set of circles, which another may share. */
static inline uint64_t circle_bit(const struct circle *circle)
{
    return (uint64_t)1 << circle->id % 64;
}
