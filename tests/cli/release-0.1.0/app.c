#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void combine(void)
{
    double in = 1, out = 1;
    MPI_Reduce_local(&in, &out, 1, MPI_DOUBLE, MPI_BXOR);
    MPI_Reduce_local(&in, &out, 1, MPI_DOUBLE, MPI_BXOR);
}

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Datatype pair;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (argc > 1 && strcmp(argv[1], "deadlock") == 0)
        MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (argc > 1 && rank == 0)
        abort();
    for (int i = 0; argc == 1 && i < 3; i++)
        combine();
    int *unwritten = malloc(sizeof *unwritten);
    MPI_Allreduce(argc == 1 ? unwritten : &rank, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Finalize();
}
