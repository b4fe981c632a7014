/* Brings the accesses of a file's ranks together, and judges them. These are collective, and come
 * without order_lock. */
#pragma once

#include "state/files/open_file.h"
#include "state/transport/exchange.h"

/* Empties the history. `gave_order_at` is contacts_gave_order_at, without calls that order nothing
 * now. */
void file_exchange_history(struct call *call, struct open_file *file, uint64_t gave_order_at);
/* After a blocking collective access: the same, if some rank's history has grown long. */
void file_exchange_if_due(struct call *call, struct open_file *file);

/* Over the whole job, in MPI_Finalize: what separate opens of one file have done. */
void file_exchange_opens(struct call *call, struct peer_group *world);

/* A key for a step that all members take in the collective call that they are in. */
enum file_step {
    STEP_OPEN,
    STEP_POINTER,
    STEP_PREFIX,
    STEP_DUE,
    STEP_SPAN,
    STEP_ROUTE,
    STEP_USAGE
};

static inline uint64_t file_step_key(const struct peer_group *group, enum file_step step)
{
    return hash_pair(hash_pair(group->id, ~group->collective_count), step);
}

/* exchange_run for a struct of fixed size, which gets the result. */
void file_reduce(struct call *call, struct peer_group *group, enum file_step step, void *value,
                 size_t size, exchange_merge *merge);
