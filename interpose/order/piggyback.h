/* Switches the order among ranks on and off. While no check needs it, no clock travels. */
#pragma once

#include "state/transport/group.h"

/* From now on, clocks travel with this rank's messages and collectives. All ranks of the group call
 * each of these at the same collective call, without order_lock. They nest. */
void clock_piggyback_start(struct peer_group *peers);
void clock_piggyback_stop(struct peer_group *peers);
