/* Keeps each one-sided call that fetches data until it is complete, and then shows that data to the
 * record and to nan-payload. */
#pragma once

#include "state/objects/request.h"

/* After the real call. `start` is the number of its RECORD_START. */
void window_reads_add(struct rma_access *access, int64_t start);

/* A synchronisation does not complete what other threads add while it runs. */
void window_reads_begin_sync(void);
void window_reads_end_sync(struct window_sync *sync);

void window_reads_end_request(struct call *call, const struct request *request);
void window_reads_forget(const struct window *window);
