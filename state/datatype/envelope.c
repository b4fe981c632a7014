#include "state/datatype/envelope.h"

#include "state/abi/library.h"

/* The int forms fail on a type that a large-count constructor has made. */
bool envelope_read(MPI_Datatype handle, struct type_envelope *envelope)
{
    if (loaded_library.has_large_counts)
        return PMPI_Type_get_envelope_c(handle, &envelope->integers, &envelope->addresses,
                                        &envelope->large_counts, &envelope->types,
                                        &envelope->combiner) == MPI_SUCCESS;
    int integers, addresses, types, combiner;
    if (PMPI_Type_get_envelope(handle, &integers, &addresses, &types, &combiner) != MPI_SUCCESS)
        return false;
    *envelope = (struct type_envelope){combiner, integers, addresses, 0, types};
    return true;
}

bool envelope_read_contents(MPI_Datatype handle, const struct type_envelope *envelope,
                            const struct raw_contents *raw)
{
    if (loaded_library.has_large_counts)
        return PMPI_Type_get_contents_c(handle, envelope->integers, envelope->addresses,
                                        envelope->large_counts, envelope->types, raw->integers,
                                        raw->addresses, raw->large_counts,
                                        raw->handles) == MPI_SUCCESS;
    return PMPI_Type_get_contents(handle, (int)envelope->integers, (int)envelope->addresses,
                                  (int)envelope->types, raw->integers, raw->addresses,
                                  raw->handles) == MPI_SUCCESS;
}

bool combiner_is_predefined(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
           combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX ||
           combiner == MPI_COMBINER_VALUE_INDEX;
}
