// ranks: 3
// options: --disable=potential-deadlock
/* After many probes in a job without wildcards, a probe has no step. It orders all the same. */
#include "case.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

int main(int argc, char **argv)
{
    int rank, first, second;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 0; i < 1100; i++) {
        MPI_Request request;
        MPI_Isend(&i, 1, MPI_INT, rank, 1, WORLD, &request);
        MPI_Probe(rank, 1, WORLD, IGNORE);
        MPI_Recv(&first, 1, MPI_INT, rank, 1, WORLD, IGNORE);
        MPI_Wait(&request, IGNORE);
    }
    if (rank == 0) {
        MPI_Recv(&first, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
        MPI_Send(&first, 1, MPI_INT, 2, 0, WORLD);
        MPI_Recv(&second, 1, MPI_INT, 2, 0, WORLD, IGNORE);
    } else if (rank == 1) {
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    } else {
        MPI_Probe(0, 0, WORLD, IGNORE);
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
        MPI_Recv(&first, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    }
    MPI_Finalize();
    return 0;
}
