/* What the datatype model expects of a back end, for programs that link the library itself. */
#include "state/abi/library.h"

#include <stdlib.h>

struct loaded_library loaded_library = {.has_large_counts = MPI_VERSION >= 4};

#if MPI_VERSION < 4
/* Only so that the program links: the model must not call what the library lacks. */
int PMPI_Type_get_envelope_c(MPI_Datatype type, MPI_Count *a, MPI_Count *b, MPI_Count *c,
                             MPI_Count *d, int *combiner)
{
    (void)type, (void)a, (void)b, (void)c, (void)d, (void)combiner;
    abort();
}

int PMPI_Type_get_contents_c(MPI_Datatype type, MPI_Count a, MPI_Count b, MPI_Count c, MPI_Count d,
                             int e[], MPI_Aint f[], MPI_Count g[], MPI_Datatype h[])
{
    (void)type, (void)a, (void)b, (void)c, (void)d, (void)e, (void)f, (void)g, (void)h;
    abort();
}
#endif
