/* Hands piggybacks the piggyback data of a message, waiting for it if it is known to be coming. */
#pragma once

#include "state/messages/posted.h"
#include "state/transport/piggyback.h"

/* `call` is in progress, `origin` posted the receive. `receive` is NULL if there is no count. */
void piggyback_data_unload(struct call *call, struct call *origin, struct posted_receive *receive,
                           const MPI_Status *status, enum unloading which);

/* For the message that a plain probe found. `group` may be NULL. */
void piggyback_data_unload_probed(struct transfer *probe, struct peer_group *group);
