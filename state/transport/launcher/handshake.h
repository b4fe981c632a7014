/* Whether every rank of the job checks across ranks. A rank that does not would take any message or
 * collective of ours for the program's, so this is learnt without sending it one. */
#pragma once

#include <stdbool.h>

/* Before MPI_Init. */
void handshake_sign(void);

enum attendance {
    ATTENDANCE_FULL,
    ATTENDANCE_PARTIAL,
    ATTENDANCE_UNKNOWN, /* the launcher cannot be asked */
};

/* After MPI_Init. With ATTENDANCE_PARTIAL, `*absent_rank` is one that is missing. */
enum attendance handshake_take(int *absent_rank);

/* After our last message, if all ranks took part: waits until no rank is in the library for us.
 * Over TCP, MPICH 4.0 hangs if one rank still makes progress while another begins to finalize. */
void handshake_dismiss(void);
