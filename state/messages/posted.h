/* The program's receives, from their posting until they can be paired with a send. They may
 * complete in any order, but took their messages in the order of posting, so they take turns. To
 * resolve one is to learn the source and tag of its message. Hold peers_lock. */
#pragma once

#include "state/messages/pairing.h"

/* The caller owns the result. It ends it with one of the three calls below, and then releases it
 * with pairing_release_receive. */
struct posted_receive *posted_add(struct peer_group *group, const struct transfer *transfer);
/* Gives it the buffer and stack of the call that receives. */
void posted_describe(struct posted_receive *receive, struct transfer *transfer);

/* It has completed, with `error`. Nothing happens if that was known. */
void posted_resolve(struct posted_receive *receive, const MPI_Status *status, int error);
/* It takes a message, but no status will tell which. */
void posted_assume(struct posted_receive *receive);
/* It took no message. */
void posted_drop(struct posted_receive *receive);

/* Asks the library about the group's pending receives that could take such a message, and
 * resolves those that are complete. Returns whether any remains before `end`, which may be NULL. */
bool posted_poll(struct peer_group *group, int source, int tag, const struct posted_receive *end);

/* Whether a pending receive, in any group, has a message on its way. Polls them first. */
bool posted_any_is_receiving(void);

/* The first receive still in the group's list that could take such a message, or NULL. */
const struct posted_receive *posted_may_take(const struct peer_group *group, int source, int tag);
