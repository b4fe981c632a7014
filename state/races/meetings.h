/* The collective calls as steps of the history, for search.h. They have steps once any member has
 * asked for that, which their digests tell the others, so a job without wildcards pays nothing for
 * them. Hold peers_lock. */
#pragma once

#include "state/messages/history.h"
#include "state/transport/group.h"

/* The `tag` of a STEP_MEETING. Its `message` is the key that all members have for the call, its
 * `peer_position` the group's id, and its `peer` the one rank that it takes order from, or -1. */
enum meeting_flag {
    MEETING_GIVES = 1,  /* what this rank did before comes before what the takers do afterwards */
    MEETING_TAKES = 2,  /* this rank is such a taker */
    MEETING_BLOCKS = 4, /* in this run all members waited for each other, whatever the call is */
};

struct meetings {
    bool are_logged;
    uint64_t phase;   /* grows with each blocking collective, and each MPI_Ibarrier that ends */
    uint64_t barrier; /* the key of the MPI_Ibarrier that is under way, or 0 */
    const struct thread *thread;            /* of the latest blocking collective that has a step */
    uint64_t unasked_steps, unlogged_until; /* see meetings_admit_step */
    void (*on_logging)(void);
};

extern struct meetings meetings;

void meetings_start_logging(void);

/* Whether a probe or a nonblocking collective gets its step. These cannot learn in time that
 * another rank has had a wildcard, so the first few have steps unasked. A search gives up at the
 * others. */
static inline bool meetings_admit_step(void)
{
    enum { MAX_UNASKED_STEPS = 1024 };
    if (meetings.are_logged || meetings.unasked_steps++ < MAX_UNASKED_STEPS)
        return true;
    meetings.unlogged_until = history.recorded + 1;
    return false;
}

/* A blocking call, once all members are there; and the start and end of any other. */
void meetings_note_blocking(const struct call *call, struct peer_group *group, uint64_t key);
void meetings_note_start(const struct call *call, const struct peer_group *group, uint64_t key);
void meetings_note_end(const struct call *call, const struct peer_group *group, uint64_t key);

/* For a call that has ordered some ranks, which are not the members of one of our groups. */
void meetings_note_unlogged(void);

/* Of the blocking collectives that have no step, 1 + the position of the latest; or 0. */
struct unlogged_meetings {
    uint64_t with, without; /* the rank in question */
};

/* No group has the rank -1. */
struct unlogged_meetings meetings_unlogged(int world_rank);
