/* The steps for one-sided communication that the flows take. */
#pragma once

#include "state/objects/request.h"

static inline bool sync_is_local_flush(const struct window_sync *sync)
{
    return sync->kind == SYNC_FLUSH_LOCAL || sync->kind == SYNC_FLUSH_LOCAL_ALL;
}

static inline bool sync_is_flush(const struct window_sync *sync)
{
    return sync->kind == SYNC_FLUSH || sync->kind == SYNC_FLUSH_ALL || sync_is_local_flush(sync);
}

void rma_before_access(struct rma_access *access);
/* Also makes the access's buffers pending, until its local completion. */
void rma_after_access(struct rma_access *access);
void rma_before_sync(struct window_sync *sync);
void rma_after_sync(struct window_sync *sync);
/* Before and after every general call: window constructors and destructors, attach, hints. */
void rma_before_general(struct general *general);
void rma_after_general(struct general *general);
/* After a blocking collective has succeeded. */
void rma_after_collective(struct collective *collective);
void rma_request_completed(struct call *call, struct request *request);
void rma_object_destroyed(struct object *object);
void rma_finalize(struct call *call);
