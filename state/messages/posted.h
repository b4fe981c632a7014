/* The program's receives, from their posting until they can be paired with a send. They may
 * complete in any order, but took their messages in the order of posting, so they take turns. To
 * resolve one is to learn the source and tag of its message. Hold peers_lock. */
#pragma once

#include "state/messages/pairing.h"

/* The caller owns the result. It ends it with one of the three calls below, and then releases it
 * with pairing_release_receive. */
struct posted_receive *posted_add(struct peer_group *group, struct transfer *transfer);
/* Gives a matched probe's the buffer and stack of the call that receives. */
void posted_describe(struct posted_receive *receive, struct transfer *transfer);

/* It has completed, with `error`. Nothing happens if that was known. */
void posted_resolve(struct posted_receive *receive, const MPI_Status *status, int error);
/* It takes a message, but no status will tell which. */
void posted_assume(struct posted_receive *receive);
/* It took no message. */
void posted_drop(struct posted_receive *receive);

/* The first pending receive that could take such a message, or NULL. Neither `source`, which is a
 * world rank, nor `tag` is a wildcard. */
struct posted_receive *posted_may_take(uint64_t context, int source, int tag);

/* Asks the library about such receives, in order, and resolves them until one is not complete.
 * Returns whether any remains before `end`, which may be NULL. */
bool posted_poll(uint64_t context, int source, int tag, const struct posted_receive *end);
/* Resolves every pending receive that is complete. */
void posted_poll_all(void);

/* Whether a pending receive, in any group, has a message on its way. Polls them first. */
bool posted_any_is_receiving(void);

/* The number of calls under way that may free a receive's handle without having cleared its
 * has_handle. The library is asked about none meanwhile. */
extern unsigned posted_handles_in_doubt;
