/* The steps for one-sided communication that the flows take. */
#pragma once

#include "state/objects/request.h"
#include "state/rma/recent_targets.h"

void rma_before_access(struct rma_access *access);
/* Also makes the access's buffers pending, until its local completion. */
void rma_after_access(struct rma_access *access);
/* The same for an MPI_Put or MPI_Get that is not suspect, with one dense type and count on both
 * sides. If a before step returns false, it has done nothing, and the two above must be taken. */
bool rma_before_plain_put(struct rma_access *access, const struct recent_target *recent);
void rma_after_plain_put(struct rma_access *access);
bool rma_before_plain_get(struct rma_access *access, const struct recent_target *recent);
void rma_after_plain_get(struct rma_access *access);
/* Around the four kinds of flush, a fence, and any other synchronisation. The after steps are for a
 * call that has succeeded. */
void rma_before_flush(struct window_sync *sync);
void rma_after_flush(struct window_sync *sync);
void rma_before_fence(struct window_sync *sync);
void rma_after_fence(struct window_sync *sync);
void rma_before_sync(struct window_sync *sync);
void rma_after_sync(struct window_sync *sync);
/* Whether rma_before_flush would have nothing to do for a flush of this target. */
bool rma_flush_is_plain(const struct recent_target *recent);
/* Before and after every general call: window constructors and destructors, attach, hints. */
void rma_before_general(struct general *general);
void rma_after_general(struct general *general);
/* After a blocking collective has succeeded. */
void rma_after_collective(struct collective *collective);
void rma_request_completed(struct call *call, struct request *request);
void rma_object_destroyed(struct object *object);
void rma_finalize(struct call *call);
