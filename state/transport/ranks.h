/* Translates ranks from one MPI group to another, by asking the library. A process that is not in
 * the second group becomes MPI_UNDEFINED. */
#pragma once

#include "base/vector.h"
#include "state/mpi_api.h"

typedef VECTOR(int) rank_list;

int ranks_translate_one(MPI_Group from, int rank, MPI_Group to);

/* Replaces the list's contents with the rank in `to` of each member of `from`. False, with an empty
 * list, if the library refuses or memory runs out. */
bool ranks_translate(MPI_Group from, MPI_Group to, rank_list *ranks);

/* The same into MPI_COMM_WORLD, and into a window's group. Other ranks depend on these answers, so
 * they get their memory as peers_allocate does. The second leaves out those not in the window. */
void ranks_in_world(MPI_Group from, rank_list *ranks);
void ranks_in_window(MPI_Group from, MPI_Win window, rank_list *ranks);

/* The index of the first MPI_UNDEFINED in the list, or -1. */
int ranks_first_undefined(const rank_list *ranks);
