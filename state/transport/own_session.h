/* A session of our own, for a channel that cannot rest on MPI_COMM_WORLD. The program may finalize
 * any one of its sessions while it goes on with another. */
#pragma once

#include "state/mpi_api.h"

#include <stdbool.h>

/* These two do nothing if it is so already. While it is open, the library keeps running. */
bool own_session_open(void);
void own_session_close(void);

/* Collective over the job. Opens it, and makes a communicator of all ranks. Returns an MPI code. */
int own_session_connect(MPI_Comm *communicator);

/* Whether the group is mpi://WORLD, in that order. */
bool group_is_whole_job(MPI_Group group);
