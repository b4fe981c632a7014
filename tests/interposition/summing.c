/* Sums a local variable, which has the checker read debug information. With an argument, the
 * operation is wrong. */
#include <mpi.h>

int main(int argc, char **argv)
{
    double part = 1, total;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Allreduce(&part, &total, 1, MPI_DOUBLE, argc > 1 ? MPI_BXOR : MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
