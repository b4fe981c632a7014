/* Which memory is the same object to all threads and tasks. A task's own stack and thread-local
 * variables are not: another task may find other objects at their addresses. */
#pragma once

#include "base/intervals.h"

/* Whether the address is in a heap block, in memory from MPI, in a static variable, or in a frame
 * of the main thread that its parallel regions share. The release of such a block is watched from
 * now on. `range` is narrowed to addresses that have the same answer. */
bool memory_is_shared(uintptr_t address, struct interval *range);

/* Any thread may say where it is. Only the main thread's frames above that, and outside its
 * parallel region, are shared. */
void memory_share_stack_above(const void *frame);
