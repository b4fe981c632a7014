/* Logs collective calls as steps of the history, for search.h. A rank starts to when it has had a
 * wildcard, and its digests then tell the other members to start too. So a job without wildcards
 * pays nothing. Hold peers_lock. */
#pragma once

#include "state/messages/history.h"
#include "state/transport/group.h"

/* The `tag` of a STEP_LOGGED_COLLECTIVE. Its `message` is the key that all members have for the
 * call, its `peer_position` the group's id, and its `peer` the one rank that it takes order from,
 * or -1. */
enum member_role {
    MEMBER_GIVES_ORDER =
        1, /* what this rank did before comes before what the takers do afterwards */
    MEMBER_TAKES_ORDER = 2, /* this rank is such a taker */
    MEMBER_BLOCKS = 4, /* in this run all members waited for each other, whatever the call is */
};

struct collective_log {
    bool is_on;
    uint64_t phase;   /* grows with each blocking collective, and each MPI_Ibarrier that ends */
    uint64_t barrier; /* the key of the MPI_Ibarrier that is under way, or 0 */
    const struct thread *thread;            /* of the latest blocking collective that has a step */
    uint64_t unasked_steps, unlogged_until; /* see collective_log_admits_step */
    void (*on_start)(void);
};

extern struct collective_log collective_log;

void collective_log_start(void);

/* Whether a probe or a nonblocking collective gets a step. These cannot learn in time that another
 * rank has had a wildcard, so the first few get one even while the log is off. A search gives up
 * when it comes to the later ones. */
static inline bool collective_log_admits_step(void)
{
    enum { MAX_UNASKED_STEPS = 1024 };
    if (collective_log.is_on || collective_log.unasked_steps++ < MAX_UNASKED_STEPS)
        return true;
    collective_log.unlogged_until = history.recorded + 1;
    return false;
}

/* A blocking call, once all members are there; and the start and end of any other. */
void collective_log_add_blocking(const struct call *call, struct peer_group *group, uint64_t key);
void collective_log_add_start(const struct call *call, const struct peer_group *group,
                              uint64_t key);
void collective_log_add_end(const struct call *call, const struct peer_group *group, uint64_t key);

/* For a call that has ordered some ranks, which are not the members of one of our groups. */
void collective_log_note_unlogged(void);

/* Of the blocking collectives that have no step, 1 + the position of the latest; or 0. */
struct unlogged_collectives {
    uint64_t with, without; /* among groups with and without `world_rank` */
};

/* With the rank -1, all count as `without`. */
struct unlogged_collectives collective_log_unlogged(int world_rank);
