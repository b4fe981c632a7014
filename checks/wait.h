/* Waiting for other ranks, in our code and not in the library. A rank that waits here answers the
 * others, and runs the deadlock checks. Do not hold peers_lock, except where it says so. */
#pragma once

#include "state/transport/exchange.h"
#include "state/transport/mailbox.h"
#include "state/transport/wait.h"

/* False if the time limit passed. Does not return if a deadlock is proven. */
bool wait_run(struct wait *wait);

/* For requests of our own. */
bool wait_for_request(struct call *call, MPI_Request *request, double time_limit);

/* Waits for a message to the mailbox, which the caller frees. `text` is as in struct wait_edge. */
struct byte_buffer mailbox_await(struct call *call, int sender, uint64_t key, const char *text);

/* Collective: a whole exchange. `value` holds this rank's part, and then the result. */
void exchange_run(struct call *call, struct peer_group *group, uint64_t key,
                  struct byte_buffer *value, exchange_merge *merge);
uint64_t exchange_number(struct call *call, struct peer_group *group, uint64_t key, uint64_t number,
                         exchange_merge *merge);

/* For each call that communicates: does the work of a waiting rank every so often, or now if
 * `is_urgent`. Hold peers_lock. */
void wait_serve_in_passing(bool is_urgent);
