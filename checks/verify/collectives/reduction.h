/* A member's side of a reduction: it contributes its input and its result, a slice at a time. */
#pragma once

#include "checks/verify/collectives/rounds.h"
#include "state/descriptors.h"

/* Fills in the plan, and saves an input that the call will overwrite. */
void reduction_prepare(struct collective *collective);
void reduction_contribute(struct review *review, const struct collective *collective,
                          bool is_clean);
/* For MPI_Reduce_local. */
void reduction_judge_local(struct collective *collective);
void reduction_release(struct verification *verification);
