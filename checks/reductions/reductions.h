/* invalid-reduction. */
#pragma once

#include "state/objects/request.h"
#include "state/pending/pending_buffer.h"

void reductions_check_collective(struct collective *collective);
void reductions_check_rma_access(struct rma_access *access);
