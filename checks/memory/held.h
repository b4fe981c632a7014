/* freed-in-use */
#pragma once

#include "report/finding.h"
#include "state/pending/pending_buffer.h"

/* "buf of a pending MPI_Irecv", "the memory of a window". Returns `text`. */
enum { PENDING_TEXT_SIZE = 128 };
const char *held_reason(const struct pending_buffer *pending_buffer,
                        char text[static PENDING_TEXT_SIZE]);

/* Adds the stack of the call that began the hold. */
void held_relate(struct finding *finding, const struct pending_buffer *pending_buffer);

#define FORTRAN_TEMPORARY_HELP                                                                     \
    "for an array section or an expression, the compiler passes a temporary copy that ends with "  \
    "the call; pass a contiguous array that lasts, or describe the section with a datatype"
