/* Waiting for other ranks, in our code and not in the library. A rank that waits here answers the
 * others, and runs the deadlock checks. Do not hold peers_lock, except where it says so. */
#pragma once

#include "state/transport/exchange.h"
#include "state/transport/mailbox.h"
#include "state/transport/wait.h"

enum { WAIT_BRIEF_ATTEMPTS = 32 };

static ALWAYS_INLINE bool wait_try_briefly(struct wait *wait, bool (*is_over)(struct wait *wait))
{
    for (int left = WAIT_BRIEF_ATTEMPTS; left > 0; left--) {
        peers_lock();
        bool has_ended = is_over(wait);
        peers_unlock();
        if (has_ended)
            return true;
    }
    return false;
}

bool wait_run_on(struct wait *wait);

/* False if the time limit passed. Does not return if a deadlock is proven. */
static ALWAYS_INLINE bool wait_run(struct wait *wait)
{
    return wait_try_briefly(wait, wait->is_over) || wait_run_on(wait);
}

/* For requests of our own. */
bool wait_for_request(struct call *call, MPI_Request *request, double time_limit);

/* Waits for a message to the mailbox, which the caller frees. `text` is as in struct wait_edge. */
struct byte_buffer mailbox_await(struct call *call, int sender, uint64_t key, const char *text);

/* Collective: a whole exchange. `value` holds this rank's part, and then the result. */
void exchange_run(struct call *call, struct peer_group *group, uint64_t key,
                  struct byte_buffer *value, exchange_merge *merge);
uint64_t exchange_number(struct call *call, struct peer_group *group, uint64_t key, uint64_t number,
                         exchange_merge *merge);

extern int wait_calls_left;
void wait_serve_now(void);

/* For each call that communicates: does the work of a waiting rank every so often, or now if
 * `is_urgent`. Hold peers_lock. */
static inline void wait_serve_in_passing(bool is_urgent)
{
    if (UNLIKELY(--wait_calls_left <= 0 || is_urgent))
        wait_serve_now();
}
