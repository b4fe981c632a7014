/* The steps of a call that involve other ranks. They run at level full, for unsound calls too, so
 * that ranks stay in step. A before step may make the MPI call itself, and set call.is_answered. */
#pragma once

#include "state/objects/request.h"

void matching_before_init(void);
/* After MPI_Init has succeeded. May lower options.level. */
void matching_start(struct call *call);
/* Around MPI_Session_init, which is local. */
void matching_before_session(void);
void matching_after_session(void);
/* In MPI_Finalize, and in the call that ends this rank's use of MPI. Waits for all ranks to be in
 * such a call, and returns whether any of them goes on with a session. */
bool matching_await_ranks_at_end(struct call *call, bool goes_on);
/* Once none does. Between the two, all ranks are there, and can still talk. */
void matching_finalize(struct call *call);
void matching_stop(struct call *call);
/* For a job that ends in another way. */
void matching_judge_races(void);

/* For every collective call: those that move data, constructors, fences and file calls. `group` is
 * NULL if the call cannot be checked. A blocking call waits here for the other members. */
void matching_before_collective(struct call *call, struct peer_group *group);
void matching_after_collective(struct call *call);

void matching_before_transfer(struct transfer *transfer);
void matching_after_transfer(struct transfer *transfer);
/* The same two for a plain transfer. The second is for one that has succeeded. */
void matching_before_plain(struct transfer *transfer, enum access access, bool is_blocking);
void matching_after_plain(struct transfer *transfer, enum access access, bool is_blocking);
void matching_before_general(struct general *general);
void matching_after_general(struct general *general);
void matching_before_window_sync(struct window_sync *sync);
void matching_before_completion(struct completion *completion);
void matching_after_completion(struct completion *completion);
/* Once for each activation, when the program first learns of it. `status` may be NULL. */
void matching_request_completed(struct call *call, struct request *request,
                                const MPI_Status *status);
/* The record goes away. A request may still be active then. */
void matching_object_destroyed(struct object *object);

static inline struct peer_group *call_peers(const struct call *call)
{
    return call->communicator ? call->communicator->peers : NULL;
}
