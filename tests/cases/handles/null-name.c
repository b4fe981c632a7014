// Before MPI-4.1 the null handles have no names. tests/libraries has the later libraries.
// ranks: 1
// needs: before-mpi4.1
// skip@impi: it is MPI-4.1, and is given an older header
#include "case.h"

int main(int argc, char **argv)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm comm = fixed() ? MPI_COMM_SELF : MPI_COMM_NULL;
    MPI_Datatype type = fixed() ? MPI_INT : MPI_DATATYPE_NULL;
    MPI_Comm_get_name(comm, name, &length); // expect: invalid-handle "comm is MPI_COMM_NULL"
    MPI_Type_get_name(type, name, &length); // expect: invalid-handle "MPI_DATATYPE_NULL"
    MPI_Finalize();
    return 0;
}
