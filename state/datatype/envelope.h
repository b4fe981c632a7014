/* The library's account of how a datatype was made, with or without large counts. */
#pragma once

#include "state/mpi_api.h"

struct type_envelope {
    int combiner;
    MPI_Count integers, addresses, large_counts, types;
};

struct raw_contents {
    int *integers;
    MPI_Aint *addresses;
    MPI_Count *large_counts;
    MPI_Datatype *handles;
};

bool envelope_read(MPI_Datatype handle, struct type_envelope *envelope);

/* The arrays have the lengths that the envelope gives. */
bool envelope_read_contents(MPI_Datatype handle, const struct type_envelope *envelope,
                            const struct raw_contents *raw);

/* Whether the library owns such a type, so that it must not be freed. */
bool combiner_is_predefined(int combiner);
