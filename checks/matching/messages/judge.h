/* type-mismatch, truncation, ready-send and unreceived-message. */
#pragma once

#include "state/messages/ledger.h"

/* For ledger_judge. */
void judge_pair(struct posted_receive *receive);

void judge_misfit_now(struct call *call, struct posted_receive *receive);

/* If the receive was truncated, makes sure that this is reported now, before the library can end
 * the job, and marks `call` as faulted. May wait. */
static inline void judge_truncation(struct call *call, struct posted_receive *receive)
{
    if (UNLIKELY(receive->is_truncated || receive->is_reported))
        judge_misfit_now(call, receive);
}

/* Once every rank is in MPI_Finalize and all records have arrived. Hold peers_lock. */
void judge_unreceived(void);
