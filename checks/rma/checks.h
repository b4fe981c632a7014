/* The checks of one-sided calls other than that for races. They change nothing, and need order_lock
 * unless they say otherwise. */
#pragma once

#include "checks/rma/races/order.h"
#include "state/rma/collective_sync.h"
#include "state/rma/rma_window.h"

/* rma-epoch, as far as one rank can tell. */
void epochs_check_access(struct rma_access *access, const struct rma_window *rma);
/* For the four kinds of flush, for a fence, and for all other calls. */
void epochs_check_flush(struct window_sync *sync, const struct rma_window *rma);
void epochs_check_fence(struct window_sync *sync, const struct rma_window *rma);
void epochs_check_sync(struct window_sync *sync, const struct rma_window *rma);
/* For MPI_Win_free, and for MPI_Finalize with a window that was not freed. */
void epochs_check_end(struct call *call, const struct rma_window *rma);

/* rma-epoch across ranks. This one comes before the real fence, which ranks that disagree may never
 * leave, and needs no lock. */
void assertions_check_fence(struct call *call, const struct sync_summary *summary);
/* For MPI_Win_start, with the record of a matching MPI_Win_post. */
void assertions_check_post(struct window_sync *start, const struct access_record *post);
/* `put` reached this rank in the epoch that `asserter` opened with MPI_MODE_NOPUT. */
void assertions_report_noput(const struct access_record *asserter, const struct access_record *put);
/* For what reached this rank, sorted by sweep_sort; the first `access_count` have bytes. */
void assertions_check_records(record_list *records, uint32_t access_count, struct order *order);

/* rma-bounds. Call this one without the lock, since it may ask the target. */
void bounds_check_access(struct rma_access *access, struct rma_window *rma);
/* Before any call on a dynamic window that is not collective. */
void bounds_check_attachment(struct general *general, const struct attachments *attachments);
/* At the target of a dynamic window, for what the origin could not learn in time. */
void bounds_check_arrived(const struct access_record *record);

/* These two need no lock: type-mismatch between an access's origin, target and result, and
 * buffer-overlap with the buffers of other one-sided calls. */
void signatures_check_access(struct rma_access *access);
void origin_buffers_check_overlap(struct rma_access *access);
