/* The library's account of how a datatype was made, with or without large counts. */
#pragma once

#include "state/mpi_api.h"

struct type_envelope {
    int combiner;
    MPI_Count integers, addresses, large_counts, types;
};

bool envelope_read(MPI_Datatype handle, struct type_envelope *envelope);

/* Whether the library owns such a type, so that it must not be freed. */
bool combiner_is_predefined(int combiner);
