/* Windows as they are made, changed and freed. Call these without rma_lock. */
#pragma once

#include "state/rma/rma_window.h"

/* Before a constructor or MPI_Win_set_info, since MPICH cuts up the values as it reads them. */
void windows_read_hints(struct general *general);
void windows_created(struct general *general, struct window *window);
void windows_set_info(struct rma_window *rma);
void windows_queried(struct rma_window *rma);
/* Before any call on a dynamic window that is not collective. */
void windows_check_attachment(struct general *general, const struct rma_window *rma);
void windows_attached(struct general *general, struct rma_window *rma);
void windows_detached(struct general *general, struct rma_window *rma);
void windows_before_free(struct call *call, struct rma_window *rma);
void windows_freed(struct call *call, struct rma_window *rma);
/* Takes no part in anything collective. */
void windows_forget(struct rma_window *rma);
void windows_finalize(struct call *call);
