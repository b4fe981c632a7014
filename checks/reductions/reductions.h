/* invalid-reduction: an operation that does not suit its datatype or its call. */
#pragma once

#include "state/descriptors.h"

/* Whether reductions_check_collective would have nothing to say. */
bool reduction_is_surely_good(const struct object *operation, const struct datatype *type);
void reductions_check_collective(struct collective *collective);
void reductions_check_rma_access(struct rma_access *access);
