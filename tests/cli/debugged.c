/* An error on rank 1, or on all ranks, while the others wait in a barrier. */
#include "case.h"

#include <signal.h>

static void reduce_wrongly(int marker)
{
    double in = marker, out = 1;
    if (scenario("crash"))
        raise(SIGSEGV);
    MPI_Reduce_local(&in, &out, 1, MPI_DOUBLE, fixed() ? MPI_SUM : MPI_BXOR);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (rank == 1 || scenario("all"))
        reduce_wrongly(4711);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1 && scenario("twice"))
        reduce_wrongly(4712);
    MPI_Finalize();
    return 0;
}
