/* Makes 11 calls that profiler.c counts. With an argument, one message has the wrong type. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, number = 0;
    float real;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0) {
        MPI_Send(&number, 1, MPI_INT, 1, 0, comm);
        MPI_Irecv(&number, 1, MPI_INT, 1, 0, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        if (argc > 1)
            MPI_Recv(&real, 1, MPI_FLOAT, 0, 0, comm, MPI_STATUS_IGNORE);
        else
            MPI_Recv(&number, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Send(&number, 1, MPI_INT, 0, 0, comm);
    }
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return 0;
}
