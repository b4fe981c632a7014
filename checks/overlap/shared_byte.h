/* Adds to a finding which element of a buffer holds the byte where it overlaps another. */
#pragma once

#include "report/finding.h"
#include "state/buffer.h"

/* Adds "recvbuf: element 2 of 8 (MPI_INT)". `block` is -1 unless the buffer has one for each peer.
 */
void finding_shared_byte(struct finding *finding, const char *name, int block, struct region region,
                         uintptr_t address);

/* The same for each of the buffer's first `limit` blocks that hold the byte. Returns how many. */
int finding_shared_byte_of_buffer(struct finding *finding, const char *name,
                                  const struct buffer *buffer, uintptr_t address, int limit);
