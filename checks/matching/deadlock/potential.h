/* potential-deadlock. When the replay stays at a send, a token follows the chain of who waits for
 * whom. If it comes back, it goes round once more for the stacks. Then the send is taken as
 * buffered, as it was in the real run. Hold peers_lock. */
#pragma once

#include "state/messages/history.h"

void potential_listen(void);
void potential_watch(const struct step *step, double now, bool is_in_a_hurry);

/* Whether sends from that place were reported, and so hold up the replay no more. */
bool potential_is_excused(const struct step *step);
