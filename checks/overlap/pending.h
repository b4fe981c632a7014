/* buffer-overlap: a call's buffer meets one that MPI still holds, and one of the two is written. */
#pragma once

#include "state/pending/pending_buffer.h"

/* `described` has the buffers; the finding is about `call`. */
void pending_check(struct call *call, const struct call *described);

/* The requests of one MPI_Startall meet each other only as their holds are added. */
void pending_check_started(struct pending_buffer *pending_buffer);
