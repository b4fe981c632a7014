/* One missing wait, from which several findings follow. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int *value = malloc(sizeof *value);
    MPI_Request request;
    MPI_Irecv(value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(&argc, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    free(value);
    MPI_Finalize();
    return 0;
}
