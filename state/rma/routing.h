/* Delivers bundles of bytes among a group in log(size) rounds, without any rank having to know who
 * has something for it. The ranks' handoffs are joined on the way. */
#pragma once

#include "state/call.h"
#include "state/rma/order/handoff.h"
#include "state/transport/byte_buffer.h"
#include "state/transport/group.h"

struct bundle {
    uint32_t member; /* for whom */
    uint32_t size;   /* of the bytes that follow; a multiple of 8 */
};

/* The bytes appended between these two make a bundle, unless there are none. */
size_t bundle_begin(struct byte_buffer *bundles, int member);
void bundle_end(struct byte_buffer *bundles, size_t begin);

/* NULL gives the first. */
const struct bundle *bundle_next(const struct byte_buffer *bundles, const struct bundle *bundle);

/* Collective, and without rma_lock. Afterwards `bundles` holds those for this rank. `handoffs`
 * is NULL on all ranks or on none. */
void routing_run(struct call *call, const struct peer_group *group, uint64_t key,
                 struct byte_buffer *bundles, struct handoffs *handoffs);
