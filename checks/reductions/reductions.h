/* invalid-reduction: an operation that does not suit its datatype or its call. */
#pragma once

#include "state/descriptors.h"

void reductions_check_collective(struct collective *collective);
void reductions_check_rma_access(struct rma_access *access);
