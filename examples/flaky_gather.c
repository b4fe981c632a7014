/* Each worker sends a length and then a body. Rank 0 takes both from any rank, which works until
 * two workers finish at the same moment. docs/replay.md follows this fault to its fix. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { LENGTH_MAX = 64 };

int main(int argc, char **argv)
{
    int rank, size, length, body[LENGTH_MAX] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0) {
        for (int worker = 1; worker < size; worker++) {
            MPI_Recv(&length, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Recv(body, length, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            printf("got %d numbers\n", length);
        }
    } else {
        usleep(100000 * rank); /* its work */
        length = 2 + rank % 8;
        MPI_Send(&length, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Send(body, length, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
