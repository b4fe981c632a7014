/* Delivers chunks among a group in log(size) rounds, without any rank having to know who has
 * something for it. The ranks' possible order is joined on the way. */
#pragma once

#include "state/call.h"
#include "state/rma/order/possible.h"
#include "state/transport/group.h"

/* Collective, and without order_lock. Each chunk's tag is the member that it is for; afterwards
 * `chunks` holds those for this rank. `order` is NULL on all ranks or on none. */
void routing_run(struct call *call, const struct peer_group *group, uint64_t key,
                 struct byte_buffer *chunks, struct possible_order *order);
