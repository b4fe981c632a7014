/* One-sided communication: rma-epoch, rma-bounds, rma-race. */
#pragma once

#include "state/objects/request.h"
#include "state/pending/pending_buffer.h"

void rma_before_access(struct rma_access *access);
/* Also lends the access's buffers, until its local completion. */
void rma_after_access(struct rma_access *access);
void rma_before_sync(struct window_sync *sync);
void rma_after_sync(struct window_sync *sync);
/* Before and after every general call: window constructors and destructors, attach, hints. */
void rma_before_general(struct general *general);
void rma_after_general(struct general *general);
/* After a blocking collective has succeeded. */
void rma_after_collective(struct collective *collective);
/* After a hold was added for a pending operation of any kind. */
void rma_pending_begins(const struct pending_buffer *pending_buffer);
void rma_request_completed(struct call *call, struct request *request);
void rma_object_destroyed(struct object *object);
void rma_finalize(struct call *call);
