/* Where a signal from outside, such as a batch system's SIGTERM, has found a rank. */
#pragma once

#include "base/json.h"

/* "SIGTERM found ranks 0-2 in MPI_Recv, at solve (a.c:9) < main (a.c:31)". The record's places must
 * have been resolved. */
void position_write(FILE *out, const json_t *record);
