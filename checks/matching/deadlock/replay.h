/* The ranks go through their histories again, behind the real run and without holding it up, under
 * the rule that no send is buffered. A rank whose next step needs another to get somewhere asks to
 * be told when it has. If the replay deadlocks, the program depends on buffering. Hold peers_lock.
 */
#pragma once

#include "state/messages/ledger.h"

/* A longer backlog is left to catch_up.h. */
enum { REPLAY_SHORT_BACKLOG = 256 };
#define POSITION_UNKNOWN UINT64_MAX

void replay_listen(void);
void replay_advance(double now);

/* In MPI_Finalize, once all records have arrived: waits until the replay is through. */
void replay_finish(struct call *call);

/* The step at which the replay waits for a peer, after getting as far as it can; or NULL. */
const struct step *replay_stuck_step(void);

/* Whether what this rank has been told lets it pass. */
bool replay_can_pass(const struct step *step);
/* The position at which the receive was posted for a message that is not paired yet. */
uint64_t replay_posting_for(const struct arrival *arrival);

/* Whether `peer` cannot pass `step` until this rank has passed its own next one. */
bool replay_holds_up(int peer, const struct step *step);
