/* The texts of findings about memory, for the files of this folder. */
#pragma once

#include "checks/memory/validation.h"
#include "report/finding.h"
#include "state/pending/pending_buffer.h"

enum { STORAGE_TEXT_SIZE = 320, PENDING_TEXT_SIZE = 128 };

/* "a heap block of 8 bytes", "`total`, a variable of 4 bytes in main". Returns `text`. */
const char *describe_storage(const struct storage *storage, char text[static STORAGE_TEXT_SIZE]);

/* "buf of a pending MPI_Irecv", "the memory of a window". Returns `text`. */
const char *describe_pending(const struct pending_buffer *pending,
                             char text[static PENDING_TEXT_SIZE]);

#define FORTRAN_TEMPORARY_HELP                                                                     \
    "for an array section or an expression, the compiler passes a temporary copy that ends with "  \
    "the call; pass a contiguous array that lasts, or describe the section with a datatype"

/* Adds where it was allocated and released, as far as that is known. */
void describe_history(struct finding *finding, const struct storage *storage);

/* Reports invalid-buffer, buffer-overflow or buffer-type. */
void describe_fault(struct call *call, const char *parameter, const struct buffer *buffer,
                    const struct validation *result);
void describe_conflict(struct call *call, const char *parameter, const struct buffer *buffer,
                       const struct type_conflict *conflict);
