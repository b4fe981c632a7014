/* Open MPI's single copy writes all of a truncated message, far past the block. */
// only: openmpi
// scenarios: blocking wait
// status: any
#include "case.h"

enum { SENT = 100000, ROOM = 4000 };

int main(int argc, char **argv)
{
    int rank;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int count = rank == 0 || fixed() ? SENT : ROOM;
    char *bytes = memset(malloc(count), 0x41, count);
    // allow[blocking,wait]: crash
    if (rank == 0) {
        MPI_Send(bytes, count, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    } else if (scenario("blocking")) {
        // expect[blocking]: truncation
        MPI_Recv(bytes, count, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        // expect[wait]: truncation
        MPI_Irecv(bytes, count, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    free(bytes);
    MPI_Finalize();
    return 0;
}
