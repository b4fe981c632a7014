/* Finds the range around a load or store in which all others can be treated like it. Call these
 * without order_lock. */
#pragma once

#include "state/rma/records/loops.h"

/* The memory around `address` that is in the same windows. */
struct uniform_range range_scan_windows(uintptr_t address);

/* Reports the access if it touches a pending buffer, and else narrows the range to exclude them
 * all. */
void range_scan_pending_buffers(const struct program_access *access, struct uniform_range *range);
