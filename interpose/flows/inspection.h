/* The steps of those features that look at the data of each call: --verify, --record and
 * nan-payload. Call these only if options.needs_general_flows. Each before step comes after the
 * local checks, and each after step comes last, so that the program's own errors are known. */
#pragma once

#include "state/objects/request.h"

/* For a call with buffers. */
void inspection_before_call(struct call *call);
void inspection_after_call(struct call *call);

/* Before MPI_Start activates a persistent request. */
void inspection_request_starts(struct call *call, struct request *request);
/* `is_gone` is from pending_buffers_are_gone, before they were ended. */
void inspection_request_completed(struct call *call, struct request *request,
                                  const MPI_Status *status, bool is_gone);
bool pending_buffers_are_gone(const struct pending_buffer *list);

void inspection_before_sync(struct window_sync *sync);
void inspection_after_sync(struct window_sync *sync);

/* Before the buffers of the file's split collective are ended. */
void inspection_split_ends(struct general *general);

void inspection_after_general(struct general *general);
void inspection_object_destroyed(struct object *object);
